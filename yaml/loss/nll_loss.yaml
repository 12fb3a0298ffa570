# The negative log-likelihood, of rows and of images.

- op: nll_loss_forward
  dtypes: [floating]
  kernels:
    - function: nll_loss
  samples: ["t(5, 3), index(3, 5), t(3, low=1), 0, 1"]
  errors:
    - "t(5, 3), index(3, 4), None, 1, -100"
    - "t(5, 3), index(3, 5) + 3, None, 1, -100"
    - "t(5, 3), t(5), None, 1, -100"

- op: nll_loss_backward
  dtypes: [floating]
  kernels:
    - function: nll_loss_backward
  samples: ["t(), t(5, 3), index(3, 5), t(3), 1, 1, t(low=1)"]

- op: nll_loss2d_forward
  dtypes: [floating]
  kernels:
    - function: nll_loss2d
  samples: ["t(2, 3, 4, 5), index(3, 2, 4, 5), None, 0, 1"]
  errors: ["t(2, 3, 4, 5), index(3, 2, 5, 4), None, 1, -100"]

- op: nll_loss2d_backward
  dtypes: [floating]
  kernels:
    - function: nll_loss2d_backward
  samples: ["t(2, 4, 5), t(2, 3, 4, 5), index(3, 2, 4, 5), None, 0, 1, t()"]
