# Distinct values.

- op: _unique
  dtypes: [ordinary]
  kernels: [decomposition: unique.without_counts]
  tested_in: ops/sort/test_unique.py

- op: _unique2
  dtypes: [ordinary]
  kernels: [decomposition: unique.with_counts]
  tested_in: ops/sort/test_unique.py

- op: unique_dim
  dtypes: [ordinary]
  kernels: [decomposition: unique.along]
  tested_in: ops/sort/test_unique.py

- op: unique_consecutive
  dtypes: [ordinary]
  kernels: [decomposition: unique.consecutive]
  tested_in: ops/sort/test_unique.py

- op: unique_dim_consecutive
  dtypes: [ordinary]
  kernels: [decomposition: unique.consecutive_along]
  tested_in: ops/sort/test_unique.py
