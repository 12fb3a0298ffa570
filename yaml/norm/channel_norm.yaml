# Batch norm and group norm. Saved statistics are float32 for half inputs.

- op: native_batch_norm
  dtypes: [floating]
  kernels:
    - function: batch_norm
  samples:
    - "t(4, 3, 5), t(3, dtype=wide), t(3, dtype=wide), t(3, dtype=wide), t(3, low=1, dtype=wide), True, 0.1, 1e-5"
    - "t(4, 3, 5), t(3, dtype=wide), t(3, dtype=wide), t(3, dtype=wide), t(3, low=1, dtype=wide), False, 0.1, 1e-5"
  errors: ["t(0, 3), None, None, None, None, True, 0.1, 1e-5"]

- op: [_native_batch_norm_legit, _native_batch_norm_legit.no_stats]
  dtypes: [floating]
  kernels:
    - function: batch_norm_legit
  tested_in: ops/norm/test_norm.py

- op: _batch_norm_with_update
  dtypes: [floating]
  kernels:
    - function: batch_norm_with_update
  tested_in: ops/norm/test_norm.py

- op: _batch_norm_no_update
  dtypes: [floating]
  kernels:
    - function: batch_norm_no_update
  tested_in: ops/norm/test_norm.py

- op: batch_norm_update_stats
  dtypes: [floating]
  kernels:
    - function: update_statistics
  samples: ["t(4, 3, 5), t(3, dtype=wide), t(3, low=1, dtype=wide), 0.1"]

- op: [native_batch_norm_backward, batch_norm_backward]
  dtypes: [floating]
  kernels:
    - function: batch_norm_backward
  tested_in: ops/norm/test_norm.py

- op: native_group_norm
  dtypes: [floating]
  kernels:
    - function: group_norm
  samples: ["t(2, 6, 5), t(6, dtype=wide), t(6, dtype=wide), 2, 6, 5, 2, 1e-5"]
  errors: ["t(2, 6, 5), None, None, 2, 6, 5, 4, 1e-5"]

- op: native_group_norm_backward
  dtypes: [floating]
  kernels:
    - function: group_norm_backward
  tested_in: ops/norm/test_norm.py
