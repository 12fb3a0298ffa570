# Element-wise ops, masks and sums of sparse tensors.

- op: [
    abs, asin, asinh, atan, atanh, ceil, deg2rad, erf, erfinv, expm1, floor, frac, isinf, isnan, isneginf, isposinf, log1p,
    neg, rad2deg, relu, round, sgn, sign, signbit, sin, sinh, sqrt, tan, tanh, trunc, threshold_backward, add.Tensor,
    mul.Tensor, sum, sum.dim_IntList,
  ]
  layouts: [coo, compressed]
  dtypes: [ordinary, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_arithmetic.py

- op: [
    sub.Tensor, div.Tensor, div.Tensor_mode, pow.Tensor_Scalar, nan_to_num, conj_physical.out, any, native_norm, norm.ScalarOpt_dim,
    native_norm.ScalarOpt_dim_dtype,
  ]
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_arithmetic.py

- op: [mul.Scalar, _conj_physical, sparse_mask]
  layouts: [compressed]
  dtypes: [ordinary, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_arithmetic.py

- op: add.out
  layouts: [coo, compressed]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.add]
  tested_in: ops/sparse/test_arithmetic.py

- op: _coalesce
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.coalesce]
  tested_in: ops/sparse/test_arithmetic.py

- op: mul.out
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.mul]
  tested_in: ops/sparse/test_arithmetic.py

- op: sparse_mask
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.mask]
  tested_in: ops/sparse/test_arithmetic.py

- op: _sparse_mask_projection
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.project]
  tested_in: ops/sparse/test_arithmetic.py

- op: index_select
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.index_select]
  tested_in: ops/sparse/test_arithmetic.py

- op: _sparse_sum_backward
  layouts: [coo]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.sum_backward]
  tested_in: ops/sparse/test_arithmetic.py

- op: _sparse_csr_sum.dim_dtype
  layouts: [compressed]
  dtypes: [ordinary, complex]
  kernels: [decomposition: arithmetic.csr_sum]
  tested_in: ops/sparse/test_arithmetic.py
