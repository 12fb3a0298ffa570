# Eigenvalues of Hermitian matrices.

- op: _linalg_eigh
  dtypes: [float32, float64, complex]
  kernels: [{ stub: linalg_eigh_stub, function: eigh }]
  tested_in: ops/linalg/test_linalg.py
