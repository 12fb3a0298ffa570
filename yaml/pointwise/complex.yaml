# Making complex numbers, and taking them apart. Other ops list `complex` among their dtypes.

- op: complex.out
  dtypes: [any]
  kernels: [{ stub: complex_stub, function: join_parts }]
  tested_in: ops/pointwise/test_complex.py

- op: polar.out
  releases: ">=2.14"
  dtypes: [any]
  kernels: [{ stub: polar_stub, function: polar }]
  tested_in: ops/pointwise/test_complex.py

- op: polar.out
  releases: "<2.14"
  dtypes: [float32, float64, complex]
  kernels: [{ stub: polar_stub, function: polar }]
  tested_in: ops/pointwise/test_complex.py

- op: angle
  dtypes: [ordinary, complex]
  result: real_floating
  kernels:
    - expr: math::angle(self)
      dtypes: [complex]
    - expr: "math::isNan(self) ? self : math::signBit(self) ? math::atan2(T(0), T(-1)) : 0"
      releases: ">=2.16"
    - releases: "<2.16"
      expr: "math::isNan(self) ? self : self < 0 ? math::atan2(T(0), T(-1)) : 0"

- op: conj_physical.out
  dtypes: [ordinary, complex]
  kernels: [{ stub: conj_physical_stub, function: conjugate }]
  tested_in: ops/pointwise/test_complex.py
