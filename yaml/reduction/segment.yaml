# Reductions of consecutive slices.

- op: segment_reduce
  dtypes: [floating]
  kernels: [decomposition: segment.reduce]
  samples:
    - "t(5, 3), 'mean', lengths=torch.tensor([2, 0, 3])"
    - "t(5, 3), 'max', offsets=torch.tensor([1, 2, 4])"
    - "t(5, 3) * mask(5, 3), 'prod', lengths=torch.tensor([2, 0, 3]), initial=2"
  errors: ["t(5), 'sum'", "t(5), 'sum', lengths=torch.tensor([2, 2])", "t(5), 'all', lengths=torch.tensor([5])"]

- op: _segment_reduce_backward
  dtypes: [floating]
  kernels: [decomposition: segment.reduce_backward]
  tested_in: ops/test_manifest_ops.py
