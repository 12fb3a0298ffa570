# Losses. Those that aren't listed, such as cross_entropy and kl_div, PyTorch builds from other ops.

- op: mse_loss
  dtypes: [floating]
  kernels:
    - stub: mse_stub
      function: mse
  samples: ["t(5, 1), t(5, 1), 0", "t(5, 1), t(5, 1)"]
  errors: ["t(3), t(4)"]

- op: mse_loss_backward
  dtypes: [integral, floating]
  kernels:
    - stub: mse_backward_stub
      function: mse_backward
  samples: ["t(), t(2, 1), t(2, 1), 1"]

- op: smooth_l1_loss
  dtypes: [floating]
  kernels:
    - stub: smooth_l1_stub
      function: smooth_l1
  samples: ["t(7), t(7), 0, 2.5"]
  errors: ["t(3), t(3), 1, -1.0"]

- op: smooth_l1_loss_backward
  dtypes: [integral, floating]
  kernels:
    - stub: smooth_l1_backward_stub
      function: smooth_l1_backward
  samples: ["t(7), t(7), t(7), 0, 2.5"]

- op: huber_loss
  dtypes: [floating]
  kernels:
    - stub: huber_stub
      function: huber
  samples: ["t(7), t(7), 0, 2.5"]
  errors: ["t(3), t(3), 1, -1.0"]

- op: huber_loss_backward
  dtypes: [floating]
  kernels:
    - stub: huber_backward_stub
      function: huber_backward
  samples: ["t(7), t(7), t(7), 0, 2.5"]

- op: binary_cross_entropy
  dtypes: [floating]
  kernels:
    - function: binary_cross_entropy
  samples: ["t(7, low=0, high=1), t(7, low=0, high=1), None, 0"]
  errors: ["t(7) + 9, t(7, low=0, high=1)"]

- op: binary_cross_entropy_backward
  dtypes: [floating]
  kernels:
    - function: binary_cross_entropy_backward
  samples: ["t(), t(7, low=0, high=1), t(7, low=0, high=1)"]
