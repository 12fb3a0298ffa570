# Products of sparse matrices.

- op: mm
  layouts: [coo, compressed]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_products.py

- op: mv
  layouts: [coo]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_products.py

- op: addmm
  layouts: [compressed]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: aten]
  tested_in: ops/sparse/test_products.py

- op: addmm
  layouts: [coo]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.addmm]
  tested_in: ops/sparse/test_products.py

- op: addmm_
  layouts: [coo]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.addmm_]
  tested_in: ops/sparse/test_products.py

- op: addmm.out
  layouts: [coo, compressed]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.addmm_out]
  tested_in: ops/sparse/test_products.py

- op: addmv.out
  layouts: [compressed]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.addmv_out]
  tested_in: ops/sparse/test_products.py

- op: bmm
  layouts: [coo]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.bmm]
  tested_in: ops/sparse/test_products.py

- op: _sparse_sparse_matmul
  layouts: [coo]
  dtypes: [integral, floating, complex]
  kernels: [decomposition: products.sparse_matmul]
  tested_in: ops/sparse/test_products.py

- op: sparse_sampled_addmm
  layouts: [compressed]
  dtypes: [floating, complex]
  kernels: [decomposition: products.sampled_addmm]
  tested_in: ops/sparse/test_products.py

- op: sparse_sampled_addmm.out
  layouts: [compressed]
  dtypes: [floating, complex]
  kernels: [decomposition: products.sampled_addmm_out]
  tested_in: ops/sparse/test_products.py

- op: _sparse_mm_reduce_impl
  layouts: [compressed]
  dtypes: [floating]
  kernels: [decomposition: products.mm_reduce]
  tested_in: ops/sparse/test_products.py

- op: _sparse_mm_reduce_impl_backward
  layouts: [compressed]
  dtypes: [floating]
  kernels: [decomposition: products.mm_reduce_backward]
  tested_in: ops/sparse/test_products.py
