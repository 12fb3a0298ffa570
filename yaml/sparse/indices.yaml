# The dense tensors that index compressed ones.

- op: _convert_indices_from_coo_to_csr
  dtypes: [integral]
  kernels: [decomposition: indices.compress]
  tested_in: ops/sparse/test_structure.py

- op: _convert_indices_from_csr_to_coo
  dtypes: [integral]
  kernels: [decomposition: indices.decompress]
  tested_in: ops/sparse/test_structure.py

- op: _validate_compressed_sparse_indices
  dtypes: [int32, int64]
  kernels: [decomposition: indices.validate]
  tested_in: ops/sparse/test_structure.py
