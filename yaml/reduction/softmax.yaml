# Softmax. tests/ops/reduction/test_softmax.py has the variants and special values.

- op: _softmax
  dtypes: [floating]
  any_dtype_if_empty: true
  kernels:
    - function: softmax
  samples: ["t(5, 37), -1, False"]
  errors: ["t(5, 37), 2, False"]

- op: _softmax_backward_data
  dtypes: [floating]
  kernels:
    - function: softmax_backward
  samples: ["t(5, 37, low=-1, high=1), t(5, 37, low=-1, high=0), 1, dtype"]

- op: _log_softmax
  dtypes: [floating]
  any_dtype_if_empty: true
  kernels:
    - function: log_softmax
  samples: ["t(5, 37), -1, False"]
  errors: ["t(5, 37), 2, False"]

- op: _log_softmax_backward_data
  dtypes: [floating]
  kernels:
    - function: log_softmax_backward
  samples: ["t(5, 37, low=-1, high=1), t(5, 37, low=-1, high=0), 1, dtype"]

- op: _safe_softmax
  dtypes: [ordinary]
  kernels:
    - function: safe_softmax
  samples: ["t(5, 37), 1", "t(5, 37), 1, torch.float32"]

- op: _masked_softmax
  dtypes: [floating]
  kernels:
    - decomposition: softmax.masked
  samples:
    - "t(5, 37), mask(5, 37), 1, 2"
    - "t(2, 3, 9, 9), mask(9, 9), 3, 0"
    - "t(2, 3, 9, 9), mask(2, 9), 3, 1"
  errors: ["t(5, 37), mask(5, 1), 1, 2", "t(5, 37), t(5, 37), 1, 2"]

- op: _masked_softmax_backward
  dtypes: [floating]
  kernels:
    - decomposition: softmax.masked_backward
  samples: ["t(5, 37, low=-1, high=1), t(5, 37, low=-1, high=0), mask(5, 37), 1"]
