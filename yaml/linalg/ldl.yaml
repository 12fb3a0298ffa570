# The LDL factorisation, and solving with it.

- op: linalg_ldl_factor_ex
  dtypes: [float32, float64, complex]
  kernels: [{ stub: ldl_factor_stub, function: ldl_factor }]
  tested_in: ops/linalg/test_linalg.py

- op: linalg_ldl_solve
  dtypes: [float32, float64, complex]
  kernels: [{ stub: ldl_solve_stub, function: ldl_solve }]
  tested_in: ops/linalg/test_linalg.py
