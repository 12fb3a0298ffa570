# Connectionist temporal classification.

- op: _ctc_loss
  dtypes: [float32, float64]
  kernels: [function: ctc_loss]
  tested_in: ops/loss/test_loss.py

- op: _ctc_loss_backward
  dtypes: [float32, float64]
  kernels: [function: ctc_loss_backward]
  tested_in: ops/loss/test_loss.py

- op: _ctc_loss.Tensor
  dtypes: [float32, float64]
  kernels: [decomposition: ctc.loss]
  tested_in: ops/loss/test_loss.py

- op: _ctc_loss_backward.Tensor
  dtypes: [float32, float64]
  kernels: [decomposition: ctc.backward]
  tested_in: ops/loss/test_loss.py
