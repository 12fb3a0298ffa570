# Non-maximum suppression.

- op: torchvision::nms
  schema: (Tensor dets, Tensor scores, float iou_threshold) -> Tensor
  dtypes: [float32, float64]
  kernels:
    - function: nms
  samples:
    - "t(37, 2, 2, low=0).cumsum(1).to(dtype).flatten(1), t(37), 0.3"
  errors: ["t(5, 3), t(5), 0.5", "t(5, 4), t(4), 0.5", "t(4), t(1), 0.5", "t(5, 4), t(5, 1), 0.5"]
  tested_in: ops/vision/test_nms.py
