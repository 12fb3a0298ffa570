# What torch.compile makes of a product and its neighbours. torch_metalops/_compile/products.py defines the op.

- op: torch_metalops::_fused_linear
  schema: >-
    (Tensor x, Tensor weight, int? type, Tensor? twin, Tensor? gain, float eps, str source, Tensor[] operands,
    int[] dtypes) -> Tensor[]
  dtypes: [float16, bfloat16, float32]
  kernels: [function: fused_linear]
  tested_in: compile/test_products.py
