# Sliding windows: F.unfold, F.fold, and the gradient of Tensor.unfold.

- op: im2col
  dtypes: [floating, bool, complex]
  kernels: [function: im2col]
  samples:
    - "t(2, 3, 5, 37), [3, 3], [1, 1], [1, 1], [1, 1]"
    - "t(3, 9, 41), [2, 3], [2, 2], [0, 3], [3, 2]"
    - "t(0, 1, 3, 3), [2, 2], [1, 1], [0, 0], [1, 1]"
  errors:
    - "t(1, 1, 1, 3, 3), [2, 2], [1, 1], [0, 0], [1, 1]"
    - "t(1, 3, 3), [4, 2], [1, 1], [0, 0], [2, 1]"
    - "t(1, 3, 3), [2, 2], [1, 1], [-1, 0], [1, 1]"
    - "t(1, 3, 3), [2, 2], [1, 1], [0, 0], [0, 1]"

- op: col2im
  dtypes: [floating, bool, complex]
  kernels: [function: col2im]
  samples:
    - "t(2, 18, 20), [4, 5], [3, 3], [1, 1], [1, 1], [1, 1]"
    - "t(12, 15), [9, 7], [2, 3], [2, 2], [0, 3], [3, 2]"
  errors: ["t(4, 5), [3, 3], [2, 2], [1, 1], [0, 0], [1, 1]", "t(5, 4), [3, 3], [2, 2], [1, 1], [0, 0], [1, 1]"]

- op: unfold_backward
  dtypes: [ordinary, complex]
  kernels: [function: unfold_backward]
  samples: ["t(2, 4, 3, 4), [2, 11, 3], 1, 4, 2", "t(3, 2), [9], 0, 2, 3", "t(1), [], 0, 1, 1"]
