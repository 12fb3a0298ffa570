# The upper and lower triangles of matrices.

- op: triu
  dtypes: [ordinary, complex]
  kernels: [function: triu]
  samples: &samples ["t(40, 37)", "t(40, 37), -3", "t(2, 3, 5, 4), 1", "t(40, 37), 99", "t(40, 37), -99", "t(0, 3)"]
  errors: &errors ["t(3)"]

- op: tril
  dtypes: [ordinary, complex]
  kernels: [function: tril]
  samples: *samples
  errors: *errors
