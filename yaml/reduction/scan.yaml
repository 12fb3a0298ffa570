# Cumulative ops. tests/ops/reduction/test_scan.py has long lines and special values.

- op: cumsum
  dtypes: [ordinary, complex]
  kernels:
    - function: cumsum
  samples: ["t(5, 37), 1", "t(37, 5), 0"]
  errors: ["t(3), 1"]

- op: cumprod
  dtypes: [ordinary, complex]
  kernels:
    - function: cumprod
  samples: ["t(5, 3), 1"]

- op: _logcumsumexp
  dtypes: [floating, complex]
  kernels:
    - function: logcumsumexp
  samples: ["t(5, 11), 1"]
  errors: ["t(3), 1"]

- op: _cummax_helper
  dtypes: [ordinary]
  kernels:
    - function: cummax
  samples: ["t(5, 37), t(5, 37), index(1, 5, 37), 1"]

- op: _cummin_helper
  dtypes: [ordinary]
  kernels:
    - function: cummin
  samples: ["t(5, 37), t(5, 37), index(1, 5, 37), 1"]
