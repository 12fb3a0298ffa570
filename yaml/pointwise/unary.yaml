# Element-wise ops of one tensor.

- op: exp
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::exp(self)

- op: exp2
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::exp2(self)

- op: expm1
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::expm1(self)

- op: log
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::log(self)

- op: log2
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::log2(self)

- op: log10
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::log10(self)

- op: log1p
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::log1p(self)

- op: sqrt
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::sqrt(self)

- op: rsqrt
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::rsqrt(self)

- op: sin
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::sin(self)

- op: cos
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::cos(self)

- op: tan
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::tan(self)

- op: asin
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::asin(self)

- op: acos
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::acos(self)

- op: atan
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::atan(self)

- op: sinh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::sinh(self)

- op: cosh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::cosh(self)

- op: tanh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::tanh(self)

- op: asinh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::asinh(self)

- op: acosh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::acosh(self)

- op: atanh
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::atanh(self)

- op: erf
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::erf(self)

- op: erfc
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::erfc(self)

- op: sigmoid
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::quickSigmoid(self)
      dtypes: [float16, bfloat16]
    - expr: math::sigmoid(self)

- op: sinc
  dtypes: [ordinary, complex]
  kernels:
    - expr: math::sinc(self)

- op: reciprocal
  dtypes: [ordinary, complex]
  compiled: common
  kernels:
    - expr: math::divide(T(1), self)

- op: logit
  dtypes: [ordinary]
  result: floating
  kernels:
    - when: {eps: null}
      expr: math::log(math::divide(self, 1 - self))
    - expr: math::logit(self, eps)
  samples: ["t(5, 37, low=0, high=1)", "t(5, 37, low=0, high=1), 0.2"]

- op: neg
  dtypes: [floating, integral, complex]
  compiled: common
  kernels:
    - expr: math::negate(self)
      dtypes: [floating, complex]
    - expr: 0 - self

- op: abs
  dtypes: [floating, integral, complex]
  result: real
  compiled: common
  kernels:
    - expr: math::abs(self)

- op: sgn
  dtypes: [ordinary, complex]
  kernels:
    - expr: math::sign(self)
      dtypes: [complex]
    - expr: int(self > 0) - int(self < 0)

- op: sign
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: int(self > 0) - int(self < 0)

- op: signbit
  dtypes: [ordinary]
  compiled: boolean
  kernels:
    - expr: math::signBit(self)
      dtypes: [floating]
    - expr: self < 0

- op: floor
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::floor(self)
      dtypes: [floating]
    - expr: self

- op: ceil
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::ceil(self)
      dtypes: [floating]
    - expr: self

- op: trunc
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::trunc(self)
      dtypes: [floating]
    - expr: self

- op: round
  dtypes: [floating, integral]
  compiled: common
  kernels:
    - expr: math::round(self)
      dtypes: [floating]
    - expr: self

- op: round.decimals
  dtypes: [floating]
  kernels:
    - expr: >-
        decimals < 0 ? math::round(math::divide(self, math::pow(T(10), -decimals))) * math::pow(T(10), -decimals)
        : math::divide(math::round(self * math::pow(T(10), decimals)), math::pow(T(10), decimals))
  samples: ["t(5, 37), decimals=2", "t(5, 37, high=99), decimals=-1"]

- op: frac
  dtypes: [floating]
  kernels:
    - expr: self - math::trunc(self)

- op: isnan
  dtypes: [ordinary, complex]
  result: boolean
  compiled: boolean
  kernels:
    - expr: math::isNan(self)

- op: isposinf
  dtypes: [ordinary]
  kernels:
    - expr: math::isInfinite(self) && self > 0
      dtypes: [floating]
    - expr: "0"

- op: isneginf
  dtypes: [ordinary]
  kernels:
    - expr: math::isInfinite(self) && self < 0
      dtypes: [floating]
    - expr: "0"

- op: logical_not
  dtypes: [ordinary, complex]
  result: boolean
  compiled: boolean
  kernels:
    - expr: self == 0

- op: bitwise_not
  dtypes: [integral, bool]
  compiled: common
  kernels:
    - expr: self == 0
      dtypes: [bool]
    - expr: "~self"

- op: nan_to_num
  dtypes: [ordinary, complex]
  kernels:
    - decomposition: unary.nan_to_num
  samples: ["edges()", "edges(), 1.0, 2.0, -3.0"]

- op: erfinv
  dtypes: [ordinary]
  compiled: common
  kernels:
    - expr: math::erfinv(self)
  samples: ["t(5, 37, low=-1, high=1)"]
