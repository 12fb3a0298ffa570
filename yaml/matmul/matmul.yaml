# Matrix products. linear, matmul, mv and einsum are PyTorch's own, made of these.

- op: mm
  dtypes: [floating, integral, complex]
  kernels: [function: mm]
  samples: ["t(37, 19, low=-1, high=1), t(19, 41)", "t(1, 19), t(19, 41)", "t(37, 0), t(0, 41)", "t(0, 3), t(3, 2)"]
  errors: ["t(2, 3), t(2, 3)", "t(3), t(3, 2)", "t(2, 3), t(3, 2).half()"]

- op: bmm
  dtypes: [floating, integral, complex]
  kernels: [function: mm]
  samples: ["t(3, 37, 19, low=-1, high=1), t(3, 19, 41)", "t(0, 2, 3), t(0, 3, 2)"]
  errors: ["t(2, 2, 3), t(3, 3, 2)"]

- op: addmm
  dtypes: [floating, integral, complex]
  kernels: [function: addmm]
  samples:
    - "t(41), t(37, 19, low=-1, high=1), t(19, 41)"
    - "t(37, 41), t(37, 19, low=-1, high=1), t(19, 41), beta=3, alpha=2"
  errors: ["t(3), t(2, 3), t(3, 2)"]

- op: baddbmm
  dtypes: [floating, integral, complex]
  kernels: [function: addmm]
  samples:
    - "t(3, 37, 41), t(3, 37, 19, low=-1, high=1), t(3, 19, 41), beta=3, alpha=2"
    - "t(37, 1), t(3, 37, 19, low=-1, high=1), t(3, 19, 41)"

- op: addmv
  dtypes: [floating, integral, complex]
  kernels: [function: addmv]
  samples: ["t(37), t(37, 19, low=-1, high=1), t(19), beta=3, alpha=2", "t(), t(37, 19, low=-1, high=1), t(19)"]
  errors: ["t(2), t(2, 3), t(2)"]

- op: dot
  dtypes: [floating, integral, complex]
  kernels: [function: dot]
  samples: ["t(19), t(19)", "t(0), t(0)"]
  errors: ["t(2), t(3)", "t(2, 2), t(2)"]

- op: vdot
  dtypes: [floating, integral, complex]
  kernels: [function: vdot]
  samples: ["t(19), t(19)"]

- op: addbmm
  dtypes: [floating, integral, complex]
  kernels: [decomposition: matmul.addbmm]
  samples: ["t(37, 41), t(3, 37, 7, low=-1, high=1), t(3, 7, 41), beta=3, alpha=2"]
  errors: ["t(2, 2), t(2, 2, 3), t(3, 3, 2)"]

- op: addr
  dtypes: [ordinary, complex]
  kernels: [decomposition: torch]
  samples: ["t(5, 37), t(5), t(37)"]

- op: _addmm_activation
  dtypes: [floating, integral]
  kernels: [decomposition: torch]
  samples: ["t(41), t(37, 19, low=-1, high=1), t(19, 41)"]

# With out_dtype, which the CPU lacks.
- op: mm.dtype
  dtypes: [floating]
  kernels: [decomposition: matmul.mm_as]
  tested_in: ops/matmul/test_matmul.py

- op: bmm.dtype
  dtypes: [floating]
  kernels: [decomposition: matmul.bmm_as]
  tested_in: ops/matmul/test_matmul.py

- op: addmm.dtype
  dtypes: [floating]
  kernels: [decomposition: matmul.addmm_as]
  tested_in: ops/matmul/test_matmul.py

- op: baddbmm.dtype
  dtypes: [floating]
  kernels: [decomposition: matmul.baddbmm_as]
  tested_in: ops/matmul/test_matmul.py
