# Views. PyTorch makes all the others from these.

- op: view
  dtypes: [any]
  kernels: [view: true]
  samples: ["t(6), [2, 3]", "t(), [1]"]
  errors: ["t(6), [4]"]

- op: [as_strided, _reshape_alias]
  dtypes: [any]
  kernels: [view: true]
  samples: ["t(6), [2, 2], [0, 1]"]

- op: unfold
  dtypes: [any]
  kernels: [view: true]
  samples: ["t(3, 17), 1, 4, 2", "t(9, 4), 0, 2, 3", "t(), 0, 1, 1", "t(0, 5), 1, 2, 1"]
  errors: ["t(3), 0, 4, 1", "t(3), 0, 2, 0", "t(3), 1, 2, 1"]

- op: view_as_real
  dtypes: [any] # for complex32, which has no name here
  kernels: [view: true]
  tested_in: ops/pointwise/test_complex.py

- op: view_as_complex
  dtypes: [float16, float32, float64]
  kernels: [view: true]
  tested_in: ops/tensor/test_copy.py
