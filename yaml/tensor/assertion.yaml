# Checks that raise at the next synchronisation.

- op: [_assert_async, _assert_async.msg]
  dtypes: [ordinary]
  kernels: [function: assert_async]
  tested_in: ops/indexing/test_indexing.py
