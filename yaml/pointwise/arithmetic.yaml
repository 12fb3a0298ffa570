# Element-wise arithmetic, with broadcasting and type promotion.

- op: add.Tensor
  dtypes: [ordinary, complex]
  kernels:
    - expr: self + alpha * other
  samples: ["t(5, 37), t(5, 37)", "t(3, 1, 37), t(4, 1)", "t(5, 37), t(37), alpha=3", "t(5, 37), 3"]
  errors: ["t(3), t(4)"]

- op: sub.Tensor
  dtypes: [floating, integral, complex]
  kernels:
    - expr: self - alpha * other
  samples: ["t(5, 37), t(5, 37)", "t(3, 1, 37), t(4, 1)", "t(5, 37), t(37), alpha=3"]

- op: rsub.Tensor
  dtypes: [floating, integral, complex]
  kernels:
    - decomposition: aten
  samples: ["t(5, 37), t(37), alpha=3"]

- op: mul.Tensor
  dtypes: [ordinary, complex]
  wide_scalars: true
  compiled: common
  kernels:
    - expr: self * other
  samples: ["t(5, 37), t(5, 37)", "t(3, 1, 37), t(4, 1)", "t(5, 37), 0.3"]

- op: div.Tensor
  dtypes: [ordinary, complex]
  wide_scalars: true
  compiled: common
  kernels:
    - expr: math::divide(self, other)
  samples: ["t(5, 37), nonzero(5, 37)", "t(3, 1, 37), nonzero(4, 1)", "t(5, 37), 0.3"]

- op: div.Tensor_mode
  dtypes: [ordinary, complex]
  wide_scalars: true
  kernels:
    - when: {rounding_mode: null}
      expr: math::divide(self, other)
      dtypes: [floating, complex]
    - when: {rounding_mode: trunc}
      expr: math::truncDivide(self, other)
      dtypes: [floating]
    - when: {rounding_mode: trunc}
      expr: math::truncDivide(self, other)
      dtypes: [integral]
      fails: other == 0
      message: ZeroDivisionError
    - when: {rounding_mode: floor}
      expr: math::floorDivide(self, other)
      dtypes: [floating]
    - when: {rounding_mode: floor}
      expr: math::floorDivide(self, other)
      dtypes: [integral]
      fails: other == 0
      message: ZeroDivisionError
  samples:
    - "t(5, 37), nonzero(37), rounding_mode=None"
    - "t(5, 37), nonzero(37), rounding_mode='trunc'"
    - "t(5, 37), nonzero(37), rounding_mode='floor'"
  errors: ["t(3), t(3), rounding_mode='up'"]

- op: floor_divide
  dtypes: [floating, integral]
  result: common
  wide_scalars: true
  kernels:
    - expr: math::floorDivide(self, other)
      dtypes: [floating]
    - expr: math::floorDivide(self, other)
      fails: other == 0
      message: ZeroDivisionError
  samples: ["t(5, 37), nonzero(5, 37)", "t(3, 1, 37), nonzero(4, 1)"]

- op: remainder.Tensor
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::remainder(self, other)
      dtypes: [floating]
    - expr: math::remainder(self, other)
      fails: other == 0
      message: ZeroDivisionError
  samples: ["t(5, 37), nonzero(5, 37)", "t(3, 1, 37), nonzero(4, 1)"]

- op: fmod.Tensor
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::fmod(self, other)
      dtypes: [floating]
    - expr: math::fmod(self, other)
      fails: other == 0
      message: ZeroDivisionError
  samples: ["t(5, 37), nonzero(5, 37)", "t(3, 1, 37), nonzero(4, 1)"]

- op: remainder.Scalar_Tensor
  dtypes: [ordinary]
  kernels:
    - decomposition: aten
  samples: ["7, nonzero(5, 37)"]

- op: pow.Tensor_Tensor
  dtypes: [floating, integral, complex]
  compiled: common
  kernels:
    - expr: math::pow(self, exponent)
  samples: ["t(5, 37, low=0.1), t(5, 37)", "t(5, 37), t(37).long().to(dtype)"]

- op: pow.Tensor_Scalar
  dtypes: [ordinary, complex]
  kernels:
    - when: {exponent: 2}
      expr: self * self
    - when: {exponent: 3}
      expr: self * self * self
    # The CPU takes no root in float16, and the two differ at minus infinity.
    - when: {exponent: 0.5}
      expr: math::sqrt(self)
      dtypes: [bfloat16, float32, float64, complex]
    - when: {exponent: -0.5}
      expr: math::rsqrt(self)
      dtypes: [bfloat16, float32, float64, complex]
    - when: {exponent: -1}
      expr: math::divide(T(1), self)
      dtypes: [floating, complex]
    - when: {exponent: -2}
      expr: math::divide(T(1), self * self)
      dtypes: [complex]
    - when: {exponent: 0}
      expr: "1"
      dtypes: [complex]
    - when: {exponent: 1}
      expr: self
      dtypes: [complex]
    - expr: math::pow(self, exponent)
  samples:
    - "t(5, 37), 2"
    - "t(5, 37), 3"
    - "t(5, 37), 0"
    - "t(5, 37, low=1), 0.5"
    - "t(5, 37, low=1), -0.5"
    - "t(5, 37, low=1), -1.0"
    - "t(5, 37, low=1), 1.75"

- op: pow.Scalar
  dtypes: [ordinary, complex]
  kernels:
    - function: pow_of_number
  samples: ["2.5, t(5, 37)", "1, t(3)"]

- op: atan2
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::atan2(self, other)

- op: hypot
  dtypes: [floating]
  compiled: common
  kernels:
    - expr: math::hypot(self, other)

- op: copysign.Tensor
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::copySign(self, other)

- op: logaddexp
  dtypes: [floating, complex]
  kernels:
    - expr: math::logAddExp(self, other)

- op: logaddexp2
  dtypes: [floating]
  kernels:
    - expr: >-
        math::isInfinite(self) && self == other ? self
        : math::maximum(self, other) + math::log1p(math::exp2(-math::abs(self - other))) / math::log(T(2))

- op: heaviside
  dtypes: [ordinary]
  kernels:
    - expr: "self == 0 ? values : self > 0 ? T(1) : T(0)"

- op: gcd
  dtypes: [integral]
  kernels:
    - expr: math::gcd(self, other)

- op: lcm
  dtypes: [integral]
  kernels:
    - expr: math::abs(math::truncDivide(self, math::gcd(self, other)) * other)

- op: xlogy.Tensor
  dtypes: [ordinary]
  kernels:
    - expr: "self == 0 && !math::isNan(other) ? 0 : self * math::log(other)"
  samples: ["t(5, 37), t(5, 37, low=1)"]

- op: lerp.Scalar
  dtypes: [floating, complex]
  kernels:
    - expr: math::lerp(self, end, weight)
  samples: ["t(5, 37), t(37), 0.3", "t(5, 37), t(37), 0.8"]

- op: lerp.Tensor
  dtypes: [floating, complex]
  kernels:
    - expr: math::lerp(self, end, weight)
  samples: ["t(5, 37), t(37), t(5, 1, low=0, high=1)"]

- op: addcmul
  dtypes: [floating, integral, complex]
  kernels:
    - expr: self + value * tensor1 * tensor2
  samples: ["t(5, 37), t(37), t(5, 1), value=2"]

- op: addcdiv
  dtypes: [floating, complex]
  kernels:
    - expr: self + math::divide(value * tensor1, tensor2)
  samples: ["t(5, 37), t(37), nonzero(5, 1), value=2"]
