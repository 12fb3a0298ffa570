# The steps of nn.SyncBatchNorm. The CPU has none of them.

- op: batch_norm_stats
  dtypes: [floating]
  kernels: [decomposition: sync_batch_norm.stats]
  tested_in: libraries/test_distributed.py

- op: [batch_norm_gather_stats, batch_norm_gather_stats_with_counts]
  dtypes: [floating]
  kernels: [decomposition: sync_batch_norm.gather_stats]
  tested_in: ops/norm/test_norm.py

- op: batch_norm_elemt
  dtypes: [floating]
  kernels: [decomposition: sync_batch_norm.normalize]
  tested_in: libraries/test_distributed.py

- op: batch_norm_backward_reduce
  dtypes: [floating]
  kernels: [decomposition: sync_batch_norm.backward_sums]
  tested_in: libraries/test_distributed.py

- op: batch_norm_backward_elemt
  dtypes: [floating]
  kernels: [decomposition: sync_batch_norm.backward]
  tested_in: libraries/test_distributed.py
