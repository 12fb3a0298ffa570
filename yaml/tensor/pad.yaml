# Padding. Circular padding is PyTorch's own, made of copies.

- op: constant_pad_nd
  dtypes: [ordinary, unsigned, complex]
  kernels: [function: constant_pad_nd]
  samples:
    - "t(5, 37), [3, 2], 1"
    - "t(5, 37), [-2, 40, 1, -1]"
    - "t(5, 37), [-1, -2]"
    - "t(2, 3, 4), [0, 0, 1, 2], 1"
    - "t(5, 0), [20, 20], 1"
    - "t(), []"
  errors: ["t(3), [1]", "t(3), [1, 1, 1, 1]", "t(3), [-2, -2]", "t(3), [-4, 9]"]

- op: reflection_pad1d
  dtypes: [floating, integral, complex]
  kernels: [function: reflection_pad]
  samples: ["t(2, 3, 37), [3, 5]", "t(3, 37), [-2, 36]", "t(0, 2, 4), [1, 1]"]
  errors: ["t(9), [3, 5]", "t(2, 3), [-2, -2]", "t(2, 3, 37), [40, 0]"]

- op: reflection_pad1d_backward
  dtypes: [floating, complex]
  kernels: [function: reflection_pad_backward]
  samples: ["t(2, 3, 45), t(2, 3, 37), [3, 5]"]
  errors: ["t(2, 3, 37), t(2, 3, 37), [3, 5]"]

- op: reflection_pad2d
  dtypes: [floating, integral, complex]
  kernels: [function: reflection_pad2d]
  samples: ["t(2, 3, 4, 5), [2, -1, 3, 1]"]
  errors: ["t(9), [2, -1, 3, 1]", "t(2, 3, 4, 5), [40, 0, 0, 0]"]

- op: reflection_pad2d_backward
  dtypes: [floating, complex]
  kernels: [function: reflection_pad2d_backward]
  samples: ["t(2, 3, 8, 6), t(2, 3, 4, 5), [2, -1, 3, 1]"]
  errors: ["t(2, 3, 4, 5), t(2, 3, 4, 5), [2, -1, 3, 1]"]

- op: reflection_pad3d
  dtypes: [floating, integral, complex]
  kernels: [function: reflection_pad]
  samples: ["t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]
  errors: ["t(9), [1, 2, 0, 1, 2, -1]", "t(2, 3, 4, 5), [40, 0, 0, 0, 0, 0]"]

- op: reflection_pad3d_backward
  dtypes: [floating, complex]
  kernels: [function: reflection_pad_backward]
  samples: ["t(2, 4, 5, 8), t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]
  errors: ["t(2, 3, 4, 5), t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]

- op: replication_pad1d
  dtypes: [floating, integral, complex]
  kernels: [function: replication_pad]
  samples: ["t(2, 3, 37), [3, 5]", "t(3, 37), [-2, 36]", "t(0, 2, 4), [1, 1]"]
  errors: ["t(9), [3, 5]", "t(2, 3), [-2, -2]"]

- op: replication_pad1d_backward
  dtypes: [floating, complex]
  kernels: [function: replication_pad_backward]
  samples: ["t(2, 3, 45), t(2, 3, 37), [3, 5]"]
  errors: ["t(2, 3, 37), t(2, 3, 37), [3, 5]"]

- op: replication_pad2d
  dtypes: [floating, integral, complex]
  kernels: [function: replication_pad]
  samples: ["t(2, 3, 4, 5), [2, -1, 3, 1]"]
  errors: ["t(9), [2, -1, 3, 1]"]

- op: replication_pad2d_backward
  dtypes: [floating, complex]
  kernels: [function: replication_pad_backward]
  samples: ["t(2, 3, 8, 6), t(2, 3, 4, 5), [2, -1, 3, 1]"]
  errors: ["t(2, 3, 4, 5), t(2, 3, 4, 5), [2, -1, 3, 1]"]

- op: replication_pad3d
  dtypes: [floating, integral, complex]
  kernels: [function: replication_pad]
  samples: ["t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]
  errors: ["t(9), [1, 2, 0, 1, 2, -1]"]

- op: replication_pad3d_backward
  dtypes: [floating, complex]
  kernels: [function: replication_pad_backward]
  samples: ["t(2, 4, 5, 8), t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]
  errors: ["t(2, 3, 4, 5), t(2, 3, 4, 5), [1, 2, 0, 1, 2, -1]"]
