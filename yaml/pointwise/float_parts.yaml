# Ops on how floats are represented.

- op: frexp.Tensor
  dtypes: [floating]
  kernels: [decomposition: float_parts.frexp]
  samples: ["edges()"]

- op: nextafter
  dtypes: [floating]
  kernels:
    - expr: >-
        math::isNan(self) || math::isNan(other) ? self + other
        : Common.decode(math::nextAfter(Common.encode(self), Common.encode(other), 8 * Common.size))
