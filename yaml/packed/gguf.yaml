# GGUF's blocks. The ops are our own, and torch_metalops/_gguf/ops.py defines them.

- op: torch_metalops::_gguf_linear
  schema: (Tensor x, Tensor blocks, int type) -> Tensor
  dtypes: [float16, bfloat16, float32]
  kernels: [function: gguf_linear]
  tested_in: ops/packed/test_gguf.py

- op: torch_metalops::_gguf_linear_backward
  schema: (Tensor grad, Tensor blocks, int type) -> Tensor
  dtypes: [float16, bfloat16, float32]
  kernels: [function: gguf_linear_backward]
  tested_in: ops/packed/test_gguf.py

- op: torch_metalops::_gguf_routed
  schema: (Tensor x, Tensor blocks, Tensor ids, int type, bool transposed) -> Tensor
  dtypes: [float16, bfloat16, float32]
  kernels: [function: gguf_routed]
  tested_in: ops/packed/test_gguf.py

- op: torch_metalops::_gguf_rows
  schema: (Tensor blocks, Tensor? indices, int type, ScalarType dtype) -> Tensor
  dtypes: [uint8]
  kernels: [function: gguf_rows]
  tested_in: ops/packed/test_gguf.py
