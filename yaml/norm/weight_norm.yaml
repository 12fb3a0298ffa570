# Rescaling slices by their vector norms.

- op: _weight_norm_interface
  dtypes: [floating]
  kernels:
    - function: weight_norm
  tested_in: ops/norm/test_norm.py

- op: _weight_norm_interface_backward
  dtypes: [floating]
  kernels:
    - function: weight_norm_backward
  tested_in: ops/norm/test_norm.py

- op: renorm
  dtypes: [floating, complex]
  kernels:
    - function: renorm
  samples: ["t(5, 3), 2, 0, 4"]
  errors: ["t(3), 2, 0, 1", "t(5, 3), 0, 0, 1"]
