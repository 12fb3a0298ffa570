# bitsandbytes' 4-bit weights. Its other ops have kernels for any device.

- op: bitsandbytes::gemm_4bit
  schema: >-
    (Tensor A, Tensor B, int[] shapeB, Tensor absmax, int blocksize, str quant_type, Tensor? bias=None,
    Tensor? absmax_8bit=None, Tensor? absmax_code=None, Tensor? absmax_offset=None) -> Tensor
  dtypes: [float16, bfloat16, float32]
  kernels: [function: gemm_4bit]
  tested_in: ops/packed/test_bitsandbytes.py

- op: bitsandbytes::dequantize_4bit
  schema: (Tensor A, Tensor absmax, int blocksize, str quant_type, int[] shape, ScalarType dtype) -> Tensor
  dtypes: [uint8, float16, bfloat16, float32]
  kernels: [function: dequantize_4bit]
  tested_in: ops/packed/test_bitsandbytes.py
