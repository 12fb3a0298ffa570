# Embedding tables.

- op: embedding
  dtypes: [any]
  kernels: [function: embedding]
  samples: ["t(9, 16), index(9, 4, 5)", "t(9, 7), index(9, 20).int(), 2, True", "t(9, 16), index(9)", "t(9, 16), index(9, 0)"]
  errors: ["t(9), index(9, 2)", "t(9, 2), t(2)"]

- op: embedding_dense_backward
  dtypes: [floating]
  kernels: [function: embedding_dense_backward]
  tested_in: ops/indexing/test_indexing.py

- op: embedding_renorm_
  dtypes: [floating]
  kernels: [function: embedding_renorm_]
  tested_in: ops/indexing/test_indexing.py

- op: [_embedding_bag, _embedding_bag_forward_only]
  dtypes: [floating]
  kernels: [decomposition: embedding.bag]
  tested_in: ops/indexing/test_indexing.py

- op: _embedding_bag_backward
  dtypes: [floating]
  kernels: [decomposition: embedding.bag_backward]
  tested_in: ops/indexing/test_indexing.py

- op: _embedding_bag_per_sample_weights_backward
  dtypes: [floating]
  kernels: [decomposition: embedding.bag_weights_backward]
  tested_in: ops/indexing/test_indexing.py
