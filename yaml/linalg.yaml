# Linear algebra besides matrix products. PyTorch's own code checks the arguments, lays the results out and calls our
# factorisations through its stubs. tests/ops/test_linalg.py has large, singular and badly scaled matrices.

- op: linalg_cross
  dtypes: [integral, floating, complex]
  kernels:
    - decomposition: linalg.cross
  samples: ["t(3, 5), t(3, 1), dim=0"]
  errors: ["t(4), t(4)", "t(2, 3), t(3)"]

- op: linalg_solve_triangular
  dtypes: &lapack [float32, float64, complex]
  kernels: [{ stub: triangular_solve_stub, function: triangular_solve }]
  samples:
    - "t(2, 4, 4, low=2), t(4, 3), upper=True"
    - "t(4, 4, low=0, high=1), t(2, 3, 4), upper=False, left=False, unitriangular=True"
  errors: ["t(3, 4), t(3, 3), upper=True", "t(3, 3), t(4, 3), upper=True", "t(3, 3), t(3), upper=True"]

- op: linalg_cholesky_ex
  dtypes: *lapack
  kernels: [{ stub: cholesky_stub, function: cholesky }]
  samples: ["(t(2, 4, 4, low=0, high=1) + 4 * torch.eye(4)).to(dtype)"]
  errors: ["t(3, 3, high=-1), check_errors=True"]

- op: _cholesky_solve_helper
  dtypes: *lapack
  kernels: [function: cholesky_solve]
  tested_in: &tests ops/test_linalg.py

- op: cholesky_inverse
  dtypes: *lapack
  kernels: [{ stub: cholesky_inverse_stub, function: cholesky_inverse }]
  tested_in: *tests

- op: linalg_lu_factor_ex
  dtypes: *lapack
  kernels: [{ stub: lu_factor_stub, function: lu_factor }]
  samples: ["t(2, 4, 3)"]
  errors: ["t(3, 3) * 0, check_errors=True"]

- op: lu_unpack
  dtypes: [ordinary, complex]
  kernels: [{ stub: unpack_pivots_stub, function: unpack_pivots }]
  tested_in: *tests

- op: linalg_lu_solve
  dtypes: *lapack
  kernels: [{ stub: lu_solve_stub, function: lu_solve }]
  tested_in: *tests

- op: linalg_ldl_factor_ex
  dtypes: *lapack
  kernels: [{ stub: ldl_factor_stub, function: ldl_factor }]
  tested_in: *tests

- op: linalg_ldl_solve
  dtypes: *lapack
  kernels: [{ stub: ldl_solve_stub, function: ldl_solve }]
  tested_in: *tests

- op: geqrf
  dtypes: *lapack
  kernels: [{ stub: geqrf_stub, function: geqrf }]
  samples: ["t(2, 4, 3)"]

- op: linalg_householder_product
  dtypes: *lapack
  kernels: [{ stub: orgqr_stub, function: orgqr }]
  tested_in: *tests

- op: ormqr
  dtypes: *lapack
  kernels: [{ stub: ormqr_stub, function: ormqr }]
  tested_in: *tests

- op: _linalg_svd
  dtypes: *lapack
  kernels: [{ stub: svd_stub, function: svd }]
  tested_in: *tests

- op: _linalg_eigh
  dtypes: *lapack
  kernels: [{ stub: linalg_eigh_stub, function: eigh }]
  tested_in: *tests

# These only call the ops and stubs above.
- op: [triangular_solve, cholesky, linalg_lu, _linalg_det, _linalg_slogdet, _linalg_solve_ex, linalg_inv_ex, linalg_qr]
  dtypes: *lapack
  kernels: [decomposition: aten]
  tested_in: *tests

- op: linalg_pinv.atol_rtol_tensor
  dtypes: *lapack
  kernels: [function: pinv]
  tested_in: *tests

# PyTorch's own code for the rest works on the CPU, or takes only some of its options elsewhere.
- op: linalg_eig
  dtypes: *lapack
  kernels: [function: eig]
  tested_in: *tests

- op: [_linalg_eigvals, linalg_eigvals.out]
  dtypes: *lapack
  kernels: [function: eigenvalues]
  tested_in: *tests

- op: linalg_lstsq
  dtypes: *lapack
  kernels: [decomposition: linalg.lstsq]
  tested_in: *tests

- op: linalg_matrix_exp
  dtypes: [floating, complex]
  kernels: [decomposition: linalg.matrix_exp]
  tested_in: *tests
