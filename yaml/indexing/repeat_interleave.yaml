# Positions, each repeated by its count.

- op: repeat_interleave.Tensor
  releases: ">=2.14"
  dtypes: [integral]
  kernels: [function: repeat_interleave]
  samples: ["t(37, low=0)", "t(37, low=2, high=2), output_size=74"]
  errors: ["t(2, 2, low=0)", "t(5, low=-4, high=-1)", "t(5, low=2, high=2), output_size=9"]

- op: repeat_interleave.Tensor
  releases: "<2.14"
  dtypes: [int32, int64]
  kernels: [function: repeat_interleave]
  samples: ["t(37, low=0)", "t(37, low=2, high=2), output_size=74"]
  errors: ["t(2, 2, low=0)", "t(5, low=-4, high=-1)", "t(5, low=2, high=2), output_size=9"]
