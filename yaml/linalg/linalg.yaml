# Linear algebra besides matrix products. PyTorch's own code checks the arguments, lays the results out and calls our
# factorisations through its stubs. tests/ops/linalg/test_linalg.py has large, singular and badly scaled matrices.

- op: linalg_cross
  dtypes: [integral, floating, complex]
  kernels:
    - decomposition: linalg.cross
  samples: ["t(3, 5), t(3, 1), dim=0"]
  errors: ["t(4), t(4)", "t(2, 3), t(3)"]

# These only call the factorisations' ops and stubs.
- op: [triangular_solve, linalg_lu, _linalg_det, _linalg_slogdet, _linalg_solve_ex, linalg_inv_ex, linalg_qr]
  dtypes: [float32, float64, complex]
  kernels: [decomposition: aten]
  tested_in: ops/linalg/test_linalg.py

- op: cholesky
  releases: "<2.14"
  dtypes: [float32, float64, complex]
  kernels: [decomposition: aten]
  tested_in: ops/linalg/test_linalg.py

- op: linalg_polar
  releases: ">=2.14"
  dtypes: [float32, float64, complex]
  kernels: [decomposition: aten]
  samples: ["(t(2, 4, 3, low=-1, high=1) + 4 * torch.eye(4, 3)).to(dtype)", "t(0, 3, 3)"]
  errors: ["t(2, 3)", "t(3)"]

- op: linalg_matrix_sqrth
  releases: ">=2.14"
  dtypes: [float32, float64, complex]
  kernels: [decomposition: aten]
  samples: ["(t(2, 3, 3, low=-1, high=1) + 4 * torch.eye(3)).to(dtype)"]
  errors: ["t(2, 3)"]

# PyTorch's own code for these works on the CPU, or takes only some of its options elsewhere.
- op: linalg_lstsq
  dtypes: [float32, float64, complex]
  kernels: [decomposition: linalg.lstsq]
  tested_in: ops/linalg/test_linalg.py

- op: linalg_matrix_exp
  dtypes: [floating, complex]
  kernels: [decomposition: linalg.matrix_exp]
  tested_in: ops/linalg/test_linalg.py
