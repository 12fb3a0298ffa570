# Pooling. PyTorch makes the 1-D ops from the 2-D ones.

- op: max_pool2d_with_indices
  dtypes: [floating, integral]
  kernels: [function: max_pool2d]
  samples:
    - "t(2, 3, 9, 11), [3], [2], [1]"
    - "t(3, 12, 17), [2, 5], [1, 3], [1, 2], [3, 2], True"
    - "t(0, 3, 4, 4), [2]"
  errors: ["t(4, 4), [2]", "t(1, 4, 4), [5]", "t(1, 4, 4), [2], [0]", "t(1, 4, 4), [2], [2], [2]"]

- op: max_pool3d_with_indices
  dtypes: [floating, integral]
  kernels: [function: max_pool3d]
  samples: ["t(2, 3, 5, 6, 7), [2]", "t(2, 7, 6, 9), [3, 2, 4], [2, 1, 3], [1, 0, 2], [2, 1, 1], True"]
  errors:
    - "t(4, 4, 4), [2]"
    - "t(1, 4, 4, 4), [5]"
    - "t(1, 4, 4, 4), [2, 2]"
    - "t(1, 4, 4, 4), [2], [0]"
    - "t(1, 4, 4, 4), [2], [2], [2]"

- op: avg_pool2d
  dtypes: [floating, int64]
  kernels: [function: avg_pool2d]
  samples:
    - "t(2, 3, 9, 11), [2]"
    - "t(3, 10, 12), [3, 5], [2, 3], [1, 2], True"
    - "t(3, 10, 12), [3, 5], [2, 3], [1, 2], True, False"
    - "t(1, 2, 5, 5), [3], [1], [1], divisor_override=-2"
  errors: ["t(4, 4), [2]", "t(1, 4, 4), [2], divisor_override=0"]

# Like CUDA and unlike the CPU, it takes half types.
- op: avg_pool3d
  dtypes: [floating, int64]
  kernels: [function: avg_pool3d]
  tested_in: ops/pool/test_pool.py
  errors: ["t(1, 4, 4, 4), [5]"]

- op: adaptive_max_pool2d
  dtypes: [floating]
  kernels: [function: adaptive_max_pool]
  samples: ["t(2, 3, 9, 17), [4, 3]", "t(3, 2, 5), [5, 7]"]
  errors: ["t(4, 4), [2, 2]", "t(1, 0, 4), [2, 2]"]

- op: adaptive_max_pool3d
  dtypes: [floating]
  kernels: [function: adaptive_max_pool]
  samples: ["t(2, 3, 7, 3, 9), [3, 4, 2]"]

- op: _adaptive_avg_pool2d
  dtypes: [floating]
  kernels: [function: adaptive_avg_pool2d]
  samples: ["t(2, 3, 9, 17), [4, 3]", "t(3, 2, 5), [5, 7]", "t(0, 2, 3, 3), [2, 2]"]
  errors: ["t(4, 4), [2, 2]", "t(1, 0, 4), [2, 2]", "t(1, 4, 4), [2, -1]"]

- op: _adaptive_avg_pool3d
  dtypes: [floating]
  kernels: [function: adaptive_avg_pool3d]
  samples: ["t(2, 3, 7, 3, 9), [3, 4, 2]"]

- op: fractional_max_pool2d
  dtypes: [floating]
  kernels: [function: fractional_max_pool2d]
  samples:
    - "t(2, 3, 17, 31), [2, 3], [9, 5], (t(2, 3, 2).float().abs() / 5).to(dtype)"
    - "t(2, 4, 5), [4, 2], [1, 4], (t(1, 2, 2).float().abs() / 5).to(dtype)"
  errors: ["t(1, 4, 4), [3, 3], [3, 3], t(1, 1, 2)", "t(1, 4, 4), [2, 2], [2, 2], t(1, 2, 2)"]

- op: fractional_max_pool3d
  dtypes: [floating]
  kernels: [function: fractional_max_pool3d]
  samples: ["t(2, 2, 9, 11, 13), [2, 3, 4], [5, 3, 6], (t(2, 2, 3).float().abs() / 5).to(dtype)"]

- op: max_unpool2d
  dtypes: [floating]
  kernels: [function: max_unpool2d]
  samples: ["t(2, 3, 2, 2), torch.tensor([[5, 2], [19, 11]]).repeat(2, 3, 1, 1), [4, 5]"]
  errors: ["t(1, 1, 1), torch.tensor([[[4]]]), [2, 2]", "t(1, 1, 2), index(4, 1, 1, 1), [2, 2]"]

- op: max_unpool3d
  dtypes: [floating]
  kernels: [function: max_unpool3d]
  samples: ["t(3, 1, 2, 2), torch.tensor([[5, 2], [39, 11]]).repeat(3, 1, 1, 1), [2, 4, 5], [2, 2, 2], [0, 0, 0]"]
  errors: ["t(1, 1, 1, 1), torch.tensor([[[[-1]]]]), [2, 2, 2], [2, 2, 2], [0, 0, 0]"]

- op: max_pool2d_with_indices_backward
  dtypes: [floating]
  kernels: [function: max_pool2d_backward]
  tested_in: ops/pool/test_pool.py

- op: max_pool3d_with_indices_backward
  dtypes: [floating]
  kernels: [function: max_pool3d_backward]
  tested_in: ops/pool/test_pool.py

- op: avg_pool2d_backward
  dtypes: [floating, int64]
  kernels: [function: avg_pool2d_backward]
  tested_in: ops/pool/test_pool.py

- op: avg_pool3d_backward
  dtypes: [floating, int64]
  kernels: [function: avg_pool3d_backward]
  tested_in: ops/pool/test_pool.py

- op: adaptive_max_pool2d_backward
  dtypes: [floating]
  kernels: [function: adaptive_max_pool2d_backward]
  tested_in: ops/pool/test_pool.py

- op: adaptive_max_pool3d_backward
  dtypes: [floating]
  kernels: [function: adaptive_max_pool3d_backward]
  tested_in: ops/pool/test_pool.py

- op: _adaptive_avg_pool2d_backward
  dtypes: [floating]
  kernels: [function: adaptive_avg_pool2d_backward]
  tested_in: ops/pool/test_pool.py

- op: _adaptive_avg_pool3d_backward
  dtypes: [floating]
  kernels: [function: adaptive_avg_pool3d_backward]
  tested_in: ops/pool/test_pool.py

- op: fractional_max_pool2d_backward
  dtypes: [floating]
  kernels: [function: fractional_max_pool2d_backward]
  tested_in: ops/pool/test_pool.py

- op: fractional_max_pool3d_backward
  dtypes: [floating]
  kernels: [function: fractional_max_pool3d_backward]
  tested_in: ops/pool/test_pool.py

- op: [adaptive_avg_pool2d.out, adaptive_avg_pool3d.out]
  dtypes: [floating]
  kernels: [decomposition: pool.adaptive_average_out]
  tested_in: ops/pool/test_pool.py

- op: adaptive_avg_pool3d_backward.grad_input
  dtypes: [floating]
  kernels: [decomposition: pool.adaptive_average_backward_out]
  tested_in: ops/pool/test_pool.py
