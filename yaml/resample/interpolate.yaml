# Interpolation, each op followed by its backward pass; and the shuffles.

- op: upsample_nearest1d
  dtypes: [floating, uint8]
  kernels: [function: nearest1d]
  samples: ["t(2, 3, 7), [17]", "t(1, 2, 20), [7], 0.37"]
  errors: ["t(3, 7), [4]", "t(1, 3, 7), [0]"]

- op: upsample_nearest1d_backward
  dtypes: [floating]
  kernels: [function: nearest1d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_nearest2d
  dtypes: [floating, uint8]
  kernels: [function: nearest2d]
  samples: ["t(2, 3, 5, 7), [10, 14], 2.0, 2.1", "t(1, 2, 9, 5), [4, 13]", "t(0, 2, 3, 3), [4, 4]"]

- op: upsample_nearest2d_backward
  dtypes: [floating]
  kernels: [function: nearest2d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_nearest3d
  dtypes: [floating, uint8]
  kernels: [function: nearest3d]
  samples: ["t(2, 2, 3, 7, 4), [7, 3, 4]"]

- op: upsample_nearest3d_backward
  dtypes: [floating]
  kernels: [function: nearest3d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_nearest_exact1d
  dtypes: [floating, uint8]
  kernels: [function: nearest_exact1d]
  samples: ["t(2, 3, 7), [17]", "t(1, 2, 20), [7], 0.37"]

- op: _upsample_nearest_exact1d_backward
  dtypes: [floating]
  kernels: [function: nearest_exact1d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_nearest_exact2d
  dtypes: [floating, uint8]
  kernels: [function: nearest_exact2d]
  samples: ["t(1, 2, 9, 5), [4, 13]"]

- op: _upsample_nearest_exact2d_backward
  dtypes: [floating]
  kernels: [function: nearest_exact2d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_nearest_exact3d
  dtypes: [floating, uint8]
  kernels: [function: nearest_exact3d]
  samples: ["t(2, 2, 3, 7, 4), [7, 3, 4]"]

- op: _upsample_nearest_exact3d_backward
  dtypes: [floating]
  kernels: [function: nearest_exact3d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_linear1d
  dtypes: [floating]
  kernels: [function: linear1d]
  samples: ["t(2, 3, 7), [17], False", "t(1, 2, 9), [3], False, 0.37", "t(1, 2, 5), [1], True"]

- op: upsample_linear1d_backward
  dtypes: [floating]
  kernels: [function: linear1d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_bilinear2d
  dtypes: [floating, uint8]
  kernels: [function: bilinear2d]
  samples: ["t(2, 3, 5, 7), [10, 14], False", "t(1, 2, 9, 5), [3, 17], True", "t(1, 2, 1, 4), [6, 4], True"]
  errors: ["t(1, 3, 7), [4, 4], False"]

- op: upsample_bilinear2d_backward
  dtypes: [floating]
  kernels: [function: bilinear2d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_trilinear3d
  dtypes: [floating]
  kernels: [function: trilinear3d]
  samples: ["t(2, 2, 3, 7, 4), [7, 3, 4], False"]

- op: upsample_trilinear3d_backward
  dtypes: [floating]
  kernels: [function: trilinear3d_backward]
  tested_in: ops/resample/test_interpolate.py

- op: upsample_bicubic2d
  dtypes: [floating, uint8]
  kernels: [function: bicubic2d]
  samples: ["t(2, 3, 5, 7), [10, 14], False", "t(1, 2, 9, 5), [3, 17], True"]

- op: upsample_bicubic2d_backward
  dtypes: [floating]
  kernels: [function: bicubic2d_backward]
  tested_in: ops/resample/test_interpolate.py

# Like CUDA and unlike the CPU, the antialiased ops take half types.
- op: _upsample_bilinear2d_aa
  dtypes: [floating, uint8]
  kernels: [function: bilinear2d_aa]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_bilinear2d_aa_backward
  dtypes: [floating]
  kernels: [function: bilinear2d_aa_backward]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_bicubic2d_aa
  dtypes: [floating, uint8]
  kernels: [function: bicubic2d_aa]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_bicubic2d_aa_backward
  dtypes: [floating]
  kernels: [function: bicubic2d_aa_backward]
  tested_in: ops/resample/test_interpolate.py

- op: _upsample_inter_area2d
  releases: ">=2.16"
  dtypes: [floating, uint8]
  kernels: [decomposition: interpolate.inter_area]
  tested_in: ops/resample/test_interpolate.py

- op: pixel_shuffle
  dtypes: [ordinary, complex]
  kernels: [function: pixel_shuffle]
  samples: ["t(2, 8, 3, 5), 2", "t(0, 9, 2, 2), 3"]
  errors: ["t(4, 4), 2", "t(3, 2, 2), 2", "t(4, 2, 2), 0"]

- op: pixel_unshuffle
  dtypes: [ordinary, complex]
  kernels: [function: pixel_unshuffle]
  samples: ["t(2, 2, 6, 10), 2"]
  errors: ["t(1, 3, 4), 2"]

- op: channel_shuffle
  dtypes: [ordinary, complex]
  kernels: [function: channel_shuffle]
  samples: ["t(2, 6, 3, 5), 2"]
  errors: ["t(2, 6), 2", "t(2, 6, 3), 4"]
