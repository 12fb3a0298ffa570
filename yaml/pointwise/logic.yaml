# Logical and bitwise ops.

- op: logical_and
  dtypes: [ordinary, complex]
  result: boolean
  compiled: boolean
  kernels:
    - expr: "!(self == 0 || other == 0)"

- op: logical_or
  dtypes: [ordinary, complex]
  result: boolean
  compiled: boolean
  kernels:
    - expr: "!(self == 0 && other == 0)"

- op: logical_xor
  dtypes: [ordinary, complex]
  result: boolean
  compiled: boolean
  kernels:
    - expr: (self == 0) != (other == 0)

- op: bitwise_and.Tensor
  dtypes: [integral, bool]
  compiled: common
  kernels:
    - expr: self & other

- op: bitwise_or.Tensor
  dtypes: [integral, bool]
  compiled: common
  kernels:
    - expr: self | other

- op: bitwise_xor.Tensor
  dtypes: [integral, bool]
  compiled: common
  kernels:
    - expr: self ^ other

- op: bitwise_left_shift.Tensor
  dtypes: [integral]
  kernels:
    - expr: math::shiftLeft(self, other, 8 * Common.size)

- op: __lshift__.Tensor
  dtypes: [integral]
  kernels:
    - decomposition: logic.shift_left
  samples: ["t(5, 37), t(37)"]

- op: __lshift__.Scalar
  dtypes: [integral, bool]
  kernels:
    - decomposition: logic.shift_left
  samples: ["t(5, 37), 2"]

- op: bitwise_right_shift.Tensor
  dtypes: [integral]
  kernels:
    - expr: math::shiftRight(self, other, 8 * Common.size)

- op: __rshift__.Tensor
  dtypes: [integral]
  kernels:
    - decomposition: logic.shift_right
  samples: ["t(5, 37), t(37)"]

- op: __rshift__.Scalar
  dtypes: [integral, bool]
  kernels:
    - decomposition: logic.shift_right
  samples: ["t(5, 37), 2"]
