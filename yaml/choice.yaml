# Choosing positions, at random or by counts.

- op: multinomial
  dtypes: [floating]
  kernels: [function: multinomial]
  tested_in: ops/test_random.py

- op: randperm.generator_out
  dtypes: [integral, floating]
  kernels: [function: randperm]
  tested_in: ops/test_random.py

- op: repeat_interleave.Tensor
  dtypes: [int32, int64]
  kernels: [function: repeat_interleave]
  samples: ["t(37, low=0)", "t(37, low=2, high=2), output_size=74"]
  errors: ["t(2, 2, low=0)", "t(5, low=-4, high=-1)", "t(5, low=2, high=2), output_size=9"]
