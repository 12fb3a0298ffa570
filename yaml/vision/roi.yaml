# Pooling over regions of interest. In the samples, a region's image is 0 or 1, and some lie partly outside it.

- op: torchvision::roi_align
  schema: >-
    (Tensor input, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width, int sampling_ratio,
    bool aligned) -> Tensor
  dtypes: [float16, float32, float64]
  kernels: [function: roi_align]
  samples:
    - "t(2, 3, 9, 11), torch.tensor([[1, 2, 1, 14, 13], [0, -6, 3, 30, 27], [1, 4, 4, 4, 4]]).to(dtype), 0.5, 3, 2, 2, True"
    - "t(2, 3, 9, 11), torch.tensor([[1, 2, 1, 6, 7], [0, -5, -3, 11, 21], [0, 5, 5, 3, 3]]).to(dtype), 1.0, 3, 2, -1, False"
    - "t(2, 3, 9, 11), t(0, 5), 1.0, 3, 2, -1, False"
  errors: ["t(2, 3, 9, 11), t(2, 4), 1.0, 3, 2, -1, False"]
  tested_in: ops/vision/test_roi.py

- op: torchvision::_roi_align_backward
  schema: >-
    (Tensor grad, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width, SymInt batch_size,
    SymInt channels, SymInt height, SymInt width, int sampling_ratio, bool aligned) -> Tensor
  dtypes: [float16, float32, float64]
  kernels: [function: roi_align_backward]
  tested_in: ops/vision/test_roi.py

- op: torchvision::roi_pool
  schema: (Tensor input, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width) -> (Tensor, Tensor)
  dtypes: [float16, float32, float64]
  kernels: [function: roi_pool]
  samples:
    - "t(2, 3, 9, 11), torch.tensor([[1, 3, 1, 14, 13], [0, -7, 3, 30, 27], [1, 4, 4, 2, 2]]).to(dtype), 0.5, 4, 2"
    - "t(2, 3, 9, 11), t(0, 5), 1.0, 3, 2"
  tested_in: ops/vision/test_roi.py

- op: torchvision::_roi_pool_backward
  schema: >-
    (Tensor grad, Tensor rois, Tensor argmax, float spatial_scale, SymInt pooled_height, SymInt pooled_width,
    SymInt batch_size, SymInt channels, SymInt height, SymInt width) -> Tensor
  dtypes: [float16, float32, float64]
  kernels: [decomposition: roi.roi_pool_backward]
  tested_in: ops/vision/test_roi.py
