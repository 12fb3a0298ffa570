# Singular values, and the pseudo-inverse.

- op: _linalg_svd
  dtypes: [float32, float64, complex]
  kernels: [{ stub: svd_stub, function: svd }]
  tested_in: ops/linalg/test_linalg.py

- op: linalg_pinv.atol_rtol_tensor
  dtypes: [float32, float64, complex]
  kernels: [function: pinv]
  tested_in: ops/linalg/test_linalg.py
