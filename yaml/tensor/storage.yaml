# Allocation and resizing.

- op: empty.memory_format
  dtypes: [any]
  kernels: [function: empty]
  tested_in: ops/tensor/test_storage.py

- op: empty_strided
  dtypes: [any]
  kernels: [function: empty_strided]
  tested_in: ops/tensor/test_storage.py

- op: resize_
  dtypes: [any]
  kernels: [function: resize_]
  tested_in: ops/tensor/test_storage.py

- op: [set_, set_.source_Storage_storage_offset]
  dtypes: [any]
  kernels: [function: set_]
  tested_in: ops/tensor/test_storage.py

- op: [set_.source_Storage, set_.source_Tensor, is_set_to]
  dtypes: [any]
  kernels: [decomposition: aten]
  tested_in: ops/tensor/test_storage.py

- op: _has_compatible_shallow_copy_type
  dtypes: [any]
  also_autograd: true
  kernels: [function: _has_compatible_shallow_copy_type]
  tested_in: ops/tensor/test_storage.py

- op: record_stream
  dtypes: [any]
  kernels: [function: record_stream]
  tested_in: torch/test_streams.py
