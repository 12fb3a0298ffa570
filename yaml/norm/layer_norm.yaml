# Layer norm and RMS norm. Saved statistics are float32 for half inputs, as on CUDA.

- op: native_layer_norm
  dtypes: [floating]
  kernels:
    - function: layer_norm
  samples: ["t(5, 3, 7), [3, 7], t(3, 7, dtype=wide), t(3, 7, dtype=wide), 1e-5"]
  errors:
    - "t(5, 7), [6], None, None, 1e-5"
    - "t(5, 7), [7], t(6), None, 1e-5"
    - "t(5, 7), [7], t(7).double(), None, 1e-5"

- op: native_layer_norm_backward
  dtypes: [floating]
  kernels:
    - function: layer_norm_backward
  tested_in: ops/norm/test_norm.py

- op: _fused_rms_norm
  dtypes: [floating]
  kernels:
    - function: rms_norm
  samples: ["t(5, 21), [21], t(21), None"]

- op: _fused_rms_norm_backward
  dtypes: [floating]
  kernels:
    - function: rms_norm_backward
  tested_in: ops/norm/test_norm.py
