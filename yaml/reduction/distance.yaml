# Distances between rows.

- op: _cdist_forward
  dtypes: [float32, float64]
  kernels: [function: cdist]
  samples: ["t(2, 5, 3), t(2, 4, 3), 2, None", "t(2, 5, 3), t(2, 4, 3), 1, None"]
  errors: ["t(5, 3), t(4, 1), 2, None", "t(5, 3), t(4, 3), -1, None", "t(3), t(4, 3), 2, None"]

- op: _cdist_backward
  dtypes: [float32, float64]
  kernels: [function: cdist_backward]
  tested_in: ops/reduction/test_reduction.py

- op: _pdist_forward
  dtypes: [float32, float64]
  kernels: [decomposition: distance.pdist]
  samples: ["t(5, 3), 2"]

- op: _pdist_backward
  dtypes: [float32, float64]
  kernels: [decomposition: distance.pdist_backward]
  tested_in: ops/reduction/test_reduction.py
