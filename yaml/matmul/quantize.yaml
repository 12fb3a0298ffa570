# Rounding to a quantised grid, in training.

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
