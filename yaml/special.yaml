# The special functions that torch.distributions needs.

- op: lgamma
  dtypes: [ordinary]
  kernels:
    - expr: math::logGamma(self)

- op: mvlgamma
  dtypes: [floating, integral]
  kernels:
    - decomposition: aten
  samples: ["t(5, 37, low=2), 3"]

- op: digamma
  dtypes: [ordinary]
  kernels:
    - expr: math::digamma(self)

- op: polygamma
  dtypes: [ordinary]
  kernels:
    - decomposition: special.polygamma
  samples: ["1, t(5, 37, low=1)", "2, t(5, 37, low=1)"]
  errors: ["-1, t(3)"]

- op: special_xlog1py
  dtypes: [ordinary]
  kernels:
    - expr: "self == 0 && !math::isNan(other) ? 0 : self * math::log1p(other)"
  samples: ["t(5, 37), t(5, 37, low=0)"]
