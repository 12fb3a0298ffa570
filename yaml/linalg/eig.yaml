# Eigenvalues of general matrices. PyTorch's own code for these works on the CPU.

- op: linalg_eig
  dtypes: [float32, float64, complex]
  kernels: [function: eig]
  tested_in: ops/linalg/test_linalg.py

- op: [_linalg_eigvals, linalg_eigvals.out]
  dtypes: [float32, float64, complex]
  kernels: [function: eigenvalues]
  tested_in: ops/linalg/test_linalg.py
