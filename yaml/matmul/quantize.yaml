# Quantised arithmetic on ordinary tensors.

- op: _int_mm
  dtypes: [int8]
  kernels: [decomposition: quantize.int_mm]
  samples: ["t(5, 16, low=-128, high=127, dtype=torch.int8).to(dtype), t(16, 8, low=-60, high=60).to(dtype)"]

- op: _weight_int8pack_mm
  dtypes: [float16, bfloat16, float32]
  kernels: [decomposition: quantize.int8_weight_mm]
  tested_in: ops/matmul/test_matmul.py

- op: fake_quantize_per_tensor_affine_cachemask
  dtypes: [floating]
  kernels: [decomposition: quantize.per_tensor]
  samples: ["t(5, 37), 0.3, 2, -8, 7"]
  errors: ["t(3), 0.3, 9, -8, 7", "t(3), 0.3, 0, 1, -1"]

- op: _fake_quantize_per_tensor_affine_cachemask_tensor_qparams
  dtypes: [floating]
  kernels: [decomposition: quantize.per_tensor_if]
  samples: ["t(5, 37), torch.tensor([0.3]), torch.tensor([2]).int(), torch.tensor([1]), -8, 7"]

- op: fake_quantize_per_channel_affine_cachemask
  dtypes: [floating]
  kernels: [decomposition: quantize.per_channel]
  samples: ["t(5, 37), t(5, low=0.1, high=1, dtype=torch.float32), index(7, 5).int(), 0, -8, 7"]
