# Cholesky's factorisation, and solving with it.

- op: linalg_cholesky_ex
  dtypes: [float32, float64, complex]
  kernels: [{ stub: cholesky_stub, function: cholesky }]
  samples: ["(t(2, 4, 4, low=0, high=1) + 4 * torch.eye(4)).to(dtype)"]
  errors: ["t(3, 3, high=-1), check_errors=True"]

- op: _cholesky_solve_helper
  dtypes: [float32, float64, complex]
  kernels: [function: cholesky_solve]
  tested_in: ops/linalg/test_linalg.py

- op: cholesky_inverse
  dtypes: [float32, float64, complex]
  kernels: [{ stub: cholesky_inverse_stub, function: cholesky_inverse }]
  tested_in: ops/linalg/test_linalg.py
