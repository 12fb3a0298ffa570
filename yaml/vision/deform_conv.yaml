# Deformable convolution.

- op: torchvision::deform_conv2d
  schema: >-
    (Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, SymInt stride_h, SymInt stride_w,
    SymInt pad_h, SymInt pad_w, SymInt dilation_h, SymInt dilation_w, SymInt groups, SymInt offset_groups,
    bool use_mask) -> Tensor
  dtypes: [float16, float32, float64]
  kernels: [decomposition: deform_conv.deform_conv2d]
  samples:
    - "t(2, 6, 5, 7, low=-1, high=1), t(4, 3, 3, 2, low=-1, high=1), t(2, 36, 3, 5), t(2, 18, 3, 5, low=0, high=1), t(4), 2, 1, 1, 0, 1, 2, 2, 3, True"
    - "t(1, 2, 5, 6, low=-1, high=1), t(3, 2, 2, 2, low=-1, high=1), t(1, 8, 6, 7, dtype=torch.int8).to(dtype), t(1, 1), t(3), 1, 1, 1, 1, 1, 1, 1, 1, False"
  errors:
    - "t(1, 2, 5, 6), t(3, 2, 2, 2), t(1, 8, 6, 6), t(1, 1), t(3), 1, 1, 1, 1, 1, 1, 1, 1, False"
    - "t(1, 2, 5, 6), t(3, 2, 2, 2), t(1, 8, 6, 7), t(1, 1), t(3), 1, 1, 1, 1, 1, 1, 1, 1, True"
    - "t(1, 2, 5, 6), t(3, 3, 2, 2), t(1, 8, 6, 7), t(1, 1), t(3), 1, 1, 1, 1, 1, 1, 1, 1, False"
  tested_in: ops/vision/test_deform_conv.py

- op: torchvision::_deform_conv2d_backward
  schema: >-
    (Tensor grad, Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, SymInt stride_h,
    SymInt stride_w, SymInt pad_h, SymInt pad_w, SymInt dilation_h, SymInt dilation_w, SymInt groups,
    SymInt offset_groups, bool use_mask) -> (Tensor, Tensor, Tensor, Tensor, Tensor)
  dtypes: [float16, float32, float64]
  kernels: [decomposition: deform_conv.deform_conv2d_backward]
  tested_in: ops/vision/test_deform_conv.py
