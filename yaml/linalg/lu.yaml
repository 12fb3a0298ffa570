# The LU factorisation, and solving with it.

- op: linalg_lu_factor_ex
  dtypes: [float32, float64, complex]
  kernels: [{ stub: lu_factor_stub, function: lu_factor }]
  samples: ["t(2, 4, 3)"]
  errors: ["t(3, 3) * 0, check_errors=True"]

- op: lu_unpack
  dtypes: [ordinary, complex]
  kernels: [{ stub: unpack_pivots_stub, function: unpack_pivots }]
  tested_in: ops/linalg/test_linalg.py

- op: linalg_lu_solve
  dtypes: [float32, float64, complex]
  kernels: [{ stub: lu_solve_stub, function: lu_solve }]
  tested_in: ops/linalg/test_linalg.py
