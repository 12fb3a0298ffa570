# Householder QR, and products with its Q.

- op: geqrf
  dtypes: [float32, float64, complex]
  kernels: [{ stub: geqrf_stub, function: geqrf }]
  samples: ["t(2, 4, 3)"]

- op: linalg_householder_product
  dtypes: [float32, float64, complex]
  kernels: [{ stub: orgqr_stub, function: orgqr }]
  tested_in: ops/linalg/test_linalg.py

- op: ormqr
  dtypes: [float32, float64, complex]
  kernels: [{ stub: ormqr_stub, function: ormqr }]
  tested_in: ops/linalg/test_linalg.py
