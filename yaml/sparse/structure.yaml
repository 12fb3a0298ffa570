# Making, reading, moving and converting sparse tensors. PyTorch's own code for these only calls other ops.

- op: [_to_sparse, _to_sparse.sparse_dim, _to_sparse_csr, _to_sparse_csc]
  dtypes: [any]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_structure.py

- op: [
    empty.memory_format, empty_like, clone, copy_, zero_, resize_as_sparse_, _nnz, sparse_dim, dense_dim, values,
    _to_dense, _to_sparse, _to_sparse.sparse_dim, _to_sparse_csr, _to_sparse_csc,
  ]
  layouts: [coo, compressed]
  dtypes: [any]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_structure.py

- op: [
    _sparse_coo_tensor_with_dims, _sparse_coo_tensor_with_dims_and_tensors, copy_sparse_to_sparse_, sparse_resize_,
    sparse_resize_and_clear_, indices, _indices, _values, is_coalesced, _coalesced_, _sparse_broadcast_to, cat, permute,
    unsqueeze, narrow_copy,
  ]
  layouts: [coo]
  dtypes: [any]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_structure.py

- op: [crow_indices, col_indices, ccol_indices, row_indices, resize_, select.int, fill_.Scalar]
  layouts: [compressed]
  dtypes: [any]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_structure.py
