# Sampling at the points of a grid.

- op: grid_sampler_2d
  dtypes: [floating]
  kernels: [function: grid_sample2d]
  samples: ["t(2, 3, 5, 7), t(2, 4, 6, 2) / 3, 0, 0, False", "t(0, 3, 5, 7), t(0, 4, 6, 2), 0, 0, False"]
  errors: ["t(2, 3, 5, 7), t(1, 4, 6, 2), 0, 0, False", "t(2, 3, 5, 7), t(2, 4, 6, 3), 0, 0, False"]

- op: grid_sampler_3d
  dtypes: [floating]
  kernels: [function: grid_sample3d]
  samples: ["t(2, 3, 4, 5, 3), t(2, 2, 4, 6, 3) / 3, 0, 1, True"]
  errors: ["t(2, 3, 4, 5, 3), t(2, 2, 4, 6, 2), 0, 1, True"]

- op: [grid_sampler_2d_backward, grid_sampler_3d_backward]
  dtypes: [floating]
  kernels: [function: grid_sample_backward]
  tested_in: ops/resample/test_grid_sample.py

- op: affine_grid_generator
  dtypes: [floating]
  kernels: [decomposition: aten]
  tested_in: ops/resample/test_grid_sample.py
