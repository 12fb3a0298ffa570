# What jagged nested tensors need beyond dense ops.

- op: _jagged_to_padded_dense_forward
  dtypes: [ordinary, complex]
  kernels: [decomposition: jagged.to_padded]
  tested_in: ops/nested/test_jagged.py

- op: _padded_dense_to_jagged_forward
  dtypes: [ordinary, complex]
  kernels: [decomposition: jagged.from_padded]
  tested_in: ops/nested/test_jagged.py
