# Fourier transforms, which torch.fft, torch.stft and torch.istft call.

- op: _fft_c2c
  dtypes: [complex]
  kernels: [function: fft_c2c]
  samples: ["t(5, 12), [1], 0, True", "t(3, 4, 10), [0, 2], 1, False"]

- op: _fft_r2c
  dtypes: [float32, float64, complex]  # complex is for `out`
  kernels: [function: fft_r2c]
  tested_in: ops/fft/test_fft.py

- op: _fft_c2r
  dtypes: [complex]
  kernels: [function: fft_c2r]
  samples: ["t(5, 7), [1], 2, 12", "t(3, 4, 4), [0, 2], 1, 7"]
