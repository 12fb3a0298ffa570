# PyTorch's own products of quantised weights, and of experts.

- op: _int_mm
  dtypes: [int8]
  kernels: [function: int_mm]
  samples: ["t(5, 16, low=-128, high=127, dtype=torch.int8).to(dtype), t(16, 8, low=-60, high=60).to(dtype)"]

- op: _weight_int8pack_mm
  dtypes: [float16, bfloat16, float32]
  kernels: [function: int8_weight_mm]
  tested_in: ops/packed/test_products.py

- op: _convert_weight_to_int4pack
  dtypes: [uint8, int32]
  kernels: [function: convert_to_int4_tiles]
  tested_in: ops/packed/test_products.py

- op: _weight_int4pack_mm
  dtypes: [float16, bfloat16, float32]
  kernels: [function: int4_weight_mm]
  tested_in: ops/packed/test_products.py

- op: _grouped_mm
  dtypes: [float16, bfloat16, float32]
  kernels: [function: grouped_mm]
  tested_in: ops/packed/test_products.py

- op: _scaled_mm
  dtypes: [any]
  kernels: [function: scaled_mm]
  tested_in: ops/packed/test_products.py
