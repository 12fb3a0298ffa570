# Convolution in 1, 2 and 3 dimensions. PyTorch checks the shapes, then calls the two overrideable ops.

- op: convolution_overrideable
  dtypes: [floating, integral]
  kernels: [function: convolution]
  tested_in: ops/conv/test_conv.py

- op: convolution_backward_overrideable
  dtypes: [floating]
  kernels: [function: convolution_backward]
  tested_in: ops/conv/test_conv.py

- op: convolution
  dtypes: [floating, integral]
  kernels: [decomposition: aten]
  samples:
    - "t(2, 5, 21, low=-1, high=1), t(9, 5, 3), t(9), [2], [1], [1], False, [0], 1"
    - "t(2, 4, 11, low=-1, high=1), t(6, 2, 5), t(6), [3], [2], [1], False, [0], 2"
    - "t(0, 2, 5), t(2, 2, 3), None, [1], [0], [1], False, [0], 1"
  errors:
    - "t(2, 5, 9), t(3, 4, 3), None, [1], [0], [1], False, [0], 1"
    - "t(2, 4, 2), t(3, 4, 3), None, [1], [0], [1], False, [0], 1"
    - "t(2, 4, 9), t(3, 4, 3), t(2), [1], [0], [1], False, [0], 1"
    - "t(2, 4, 9), t(3, 4, 3).half(), None, [1], [0], [1], False, [0], 1"
    - "t(2, 4, 9), t(3, 4, 3), None, [0], [0], [1], False, [0], 1"
    - "t(2, 4, 9), t(4, 3, 3), None, [2], [0], [1], True, [2], 1"
    - "t(2, 4, 2), t(4, 3, 3), None, [1], [5], [1], True, [0], 1"

# With the pointwise ops that torch.compile has moved into it. torch_metalops/_compile/products.py defines the op.
- op: torch_metalops::_fused_convolution
  schema: >-
    (Tensor x, Tensor weight, int[] stride, int[] padding, int[] dilation, bool channels_last, str source,
    Tensor[] operands, int[] dtypes) -> Tensor[]
  dtypes: [float16, bfloat16, float32]
  kernels: [function: fused_convolution]
  tested_in: compile/test_products.py
