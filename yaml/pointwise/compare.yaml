# Comparisons, and ops that choose between values.

- op: eq.Tensor
  dtypes: [ordinary, unsigned, complex]
  compiled: boolean
  kernels:
    - expr: self == other

- op: eq.Scalar
  dtypes: [ordinary, unsigned, complex]
  operands: [self, other]
  kernels:
    - expr: self == other
  samples: ["t(5, 37), 1"]

- op: ne.Tensor
  dtypes: [ordinary, unsigned, complex]
  compiled: boolean
  kernels:
    - expr: "!(self == other)"

- op: ne.Scalar
  dtypes: [ordinary, unsigned, complex]
  operands: [self, other]
  kernels:
    - expr: "!(self == other)"
  samples: ["t(5, 37), 1"]

- op: lt.Tensor
  dtypes: [ordinary]
  compiled: boolean
  kernels:
    - expr: self < other

- op: lt.Scalar
  dtypes: [ordinary]
  operands: [self, other]
  kernels:
    - expr: self < other
  samples: ["t(5, 37), 1"]

- op: le.Tensor
  dtypes: [ordinary]
  compiled: boolean
  kernels:
    - expr: self <= other

- op: le.Scalar
  dtypes: [ordinary]
  operands: [self, other]
  kernels:
    - expr: self <= other
  samples: ["t(5, 37), 1"]

- op: gt.Tensor
  dtypes: [ordinary]
  compiled: boolean
  kernels:
    - expr: self > other

- op: gt.Scalar
  dtypes: [ordinary]
  operands: [self, other]
  kernels:
    - expr: self > other
  samples: ["t(5, 37), 1"]

- op: ge.Tensor
  dtypes: [ordinary]
  compiled: boolean
  kernels:
    - expr: self >= other

- op: ge.Scalar
  dtypes: [ordinary]
  operands: [self, other]
  kernels:
    - expr: self >= other
  samples: ["t(5, 37), 1"]

- op: maximum
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::maximum(self, other)

- op: minimum
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::minimum(self, other)

- op: fmax
  dtypes: [ordinary]
  kernels:
    - expr: "math::isNan(self) ? other : math::isNan(other) ? self : math::maximum(self, other)"

- op: fmin
  dtypes: [ordinary]
  kernels:
    - expr: "math::isNan(self) ? other : math::isNan(other) ? self : math::minimum(self, other)"

- op: clamp
  dtypes: [ordinary]
  convert: {min: lower_bound, max: upper_bound}
  kernels:
    - when: {max: null}
      expr: math::maximum(self, min)
    - when: {min: null}
      expr: math::minimum(self, max)
    - expr: math::minimum(math::maximum(self, min), max)
  samples: ["t(5, 37), 1, 2", "t(5, 37), 1", "t(5, 37), None, 0.5", "t(5, 37), nan, 1"]
  errors: ["t(3)"]

- op: clamp.Tensor
  dtypes: [ordinary]
  kernels:
    - when: {max: null}
      expr: math::maximum(self, min)
    - when: {min: null}
      expr: math::minimum(self, max)
    - expr: math::minimum(math::maximum(self, min), max)
      dtypes: [floating, integral]
  samples: ["t(5, 37), t(37), t(5, 1)", "t(5, 37), t(37)", "t(5, 37), None, t(37)"]

- op: clamp_min
  dtypes: [ordinary]
  convert: {min: lower_bound}
  kernels:
    - expr: math::maximum(self, min)
  samples: ["t(5, 37), 1"]

- op: clamp_min.Tensor
  dtypes: [ordinary]
  kernels:
    - expr: math::maximum(self, min)

- op: clamp_max
  dtypes: [ordinary]
  convert: {max: upper_bound}
  kernels:
    - expr: math::minimum(self, max)
  samples: ["t(5, 37), 1"]

- op: clamp_max.Tensor
  dtypes: [ordinary]
  kernels:
    - expr: math::minimum(self, max)

- op: where.self
  dtypes: [ordinary, complex]
  kernels:
    - stub: where_kernel
      function: where
  samples: ["mask(5, 37), t(5, 37), t(37)", "mask(), t(), t()"]
  errors: ["t(3), t(3), t(3)"]

- op: masked_fill_.Scalar
  dtypes: [ordinary, complex]
  kernels:
    - function: masked_fill_
  samples: ["t(5, 37), mask(37), 1"]
  errors: ["t(3), t(3), 1", "t(3), mask(2, 3), 1"]

- op: masked_fill_.Tensor
  dtypes: [ordinary, complex]
  kernels:
    - function: masked_fill_
  samples: ["t(5, 37), mask(5, 1), t()"]
  errors: ["t(3), mask(3), t(3)", "t(3), mask(3), torch.tensor(1j)"]

- op: equal
  dtypes: [ordinary, complex]
  kernels:
    - function: equal
  samples: ["t(3), t(3)", "edges()[:2], edges()[:2]", "t(3), t(4)"]
