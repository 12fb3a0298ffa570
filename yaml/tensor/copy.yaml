# Copies and fills within a device.

- op: fill_.Scalar
  dtypes: [any]
  kernels: [function: fill_]
  samples: ["t(5, 37), 3", "t(), 1", "t(0), 1"]

- op: fill_.Tensor
  dtypes: [any]
  kernels: [function: fill_]
  samples: ["t(5, 37), t()"]
  errors: ["t(3), t(3)"]

- op: zero_
  dtypes: [any]
  kernels: [function: zero_]
  samples: ["t(5, 37)"]

- op: full
  dtypes: [any]
  kernels: [decomposition: aten]
  samples: ["[5, 37], 3, **options", "[], 1, **options", "[0, 2], 1, **options"]
  errors: ["[-1], 1, **options"]

- op: clone
  dtypes: [any]
  kernels: [decomposition: aten]
  samples: ["t(5, 37)", "t(2, 9, 4, 5), memory_format=torch.channels_last", "t()"]

- op: permute_copy
  dtypes: [any]
  kernels: [decomposition: aten]
  samples: ["t(70, 67), [1, 0]", "t(2, 9, 4, 5), [0, 2, 3, 1]", "t(3, 4, 5), [2, 0, -2]", "t(), []", "t(0, 2), [1, 0]"]
  errors: ["t(2, 3), [0, 0]", "t(2, 3), [0]", "t(2, 3), [0, 2]"]

- op: unfold_copy
  dtypes: [any]
  kernels: [decomposition: aten]
  samples: ["t(3, 101), 1, 40, 7", "t(9, 4), 0, 2, 3", "t(), 0, 1, 1"]
  errors: ["t(3), 0, 4, 1"]

- op: narrow_copy
  dtypes: [ordinary, complex]
  kernels: [decomposition: copy.narrow_copy]
  samples: ["t(5, 7), 1, -4, 3"]
  errors: ["t(3), 1, 0, 1", "t(3), -2, 0, 1", "t(3), 0, 2, 2"]
