# The recursive half of torchaudio's `lfilter`, and so of its biquads. The library's gradient calls it again.

- op: torchaudio::_lfilter_core_loop
  schema: (Tensor input_signal_windows, Tensor a_coeff_flipped, Tensor(a!) padded_output_waveform) -> Tensor(a!)
  dtypes: [floating]
  kernels: [function: lfilter]
  tested_in: ops/audio/test_lfilter.py
