# Copies between devices.

- op: copy_
  dtypes: [any]
  kernels: [function: copy_]
  samples: ["t(5, 37), t(5, 37)", "t(4, 3, 37), t(3, 1)", "t(), t()", "t(0, 3), t(3)"]
  errors: ["t(3, 4), t(4, 3)"]

- op: _to_copy
  dtypes: [any]
  kernels: [function: to_copy]
  tested_in: runtime/test_transfer.py

- op: _copy_from_and_resize
  dtypes: [any]
  kernels: [function: _copy_from_and_resize]
  tested_in: torch/test_fallback.py

- op: _local_scalar_dense
  dtypes: [any]
  kernels: [function: _local_scalar_dense]
  samples: ["t()", "t(1, 1)"]
