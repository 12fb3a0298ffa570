# The multi-class and multi-label hinge losses.

- op: multi_margin_loss
  dtypes: [float32, float64]
  kernels:
    - decomposition: margin_loss.multi_margin
  tested_in: ops/loss/test_loss.py

- op: multi_margin_loss_backward
  dtypes: [float32, float64]
  kernels:
    - decomposition: margin_loss.multi_margin_backward
  tested_in: ops/loss/test_loss.py

- op: multilabel_margin_loss_forward
  dtypes: [float32, float64]
  kernels:
    - decomposition: margin_loss.multilabel_margin
  tested_in: ops/loss/test_loss.py

- op: multilabel_margin_loss_backward
  dtypes: [float32, float64]
  kernels:
    - decomposition: margin_loss.multilabel_margin_backward
  tested_in: ops/loss/test_loss.py
