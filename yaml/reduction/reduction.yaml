# Reductions. tests/ops/reduction/test_reduction.py has the launcher's variants, special values and empty tensors.

- op: sum.dim_IntList
  dtypes: [ordinary, complex]
  kernels:
    - function: sum
  samples: ["t(5, 37), [1]", "t(5, 37), [0], True"]
  errors: ["t(5, 3), [2]", "t(5, 3), [1, -1]"]

- op: nansum
  dtypes: [ordinary]
  kernels:
    - function: nansum
  samples: ["torch.stack([edges(), edges().flip(0)], 1), [1]"]

- op: mean.dim
  dtypes: [ordinary, complex]
  kernels:
    - function: mean
  samples: ["t(5, 3), [1]", "t(5, 3), [-1], True, dtype=torch.float32"]
  errors: ["index(3, 5), [0]"]

- op: prod.dim_int
  dtypes: [ordinary, complex]
  kernels:
    - function: prod
  samples: ["t(5, 3), 1"]

- op: prod
  dtypes: [ordinary, complex]
  kernels:
    - function: prod
  samples: ["t(3)"]

- op: count_nonzero.dim_IntList
  dtypes: [ordinary, complex]
  kernels:
    - function: count_nonzero
  samples: ["t(5, 3), [1]"]

- op: amax
  dtypes: [ordinary]
  kernels:
    - function: amax
  samples: ["t(5, 3), [1]"]
  errors: ["t(5, 0), [1]"]

- op: amin
  dtypes: [ordinary]
  kernels:
    - function: amin
  samples: ["t(5, 3), [1]"]
  errors: ["t(5, 0), [1]"]

- op: aminmax
  dtypes: [ordinary]
  kernels:
    - function: aminmax
  samples: ["t(5, 3), dim=1"]
  errors: ["t(0)"]

- op: max
  dtypes: [ordinary]
  kernels:
    - function: max
  samples: ["t(3)"]
  errors: ["t(0)"]

- op: max.dim
  dtypes: [ordinary]
  kernels:
    - function: max
  samples: ["t(5, 3), 1"]
  errors: ["t(5, 0), 1"]

- op: argmax
  dtypes: [integral, floating]
  kernels:
    - function: argmax
  samples: ["t(5, 3), 1", "t(3)"]
  errors: ["t(0)"]

- op: min
  dtypes: [ordinary]
  kernels:
    - function: min
  samples: ["t(3)"]
  errors: ["t(0)"]

- op: min.dim
  dtypes: [ordinary]
  kernels:
    - function: min
  samples: ["t(5, 3), 1"]
  errors: ["t(5, 0), 1"]

- op: argmin
  dtypes: [integral, floating]
  kernels:
    - function: argmin
  samples: ["t(5, 3), 1", "t(3)"]
  errors: ["t(0)"]

- op: all
  dtypes: [ordinary, complex]
  kernels:
    - function: all
  samples: ["t(3)"]

- op: all.dim
  dtypes: [ordinary, complex]
  kernels:
    - function: all
  samples: ["t(5, 3) * mask(5, 3), 1"]
  errors: ["t(3), 1"]

- op: all.dims
  dtypes: [ordinary, complex]
  kernels:
    - function: all
  samples: ["t(5, 3) * mask(5, 3), [1], True"]

- op: any
  dtypes: [ordinary, complex]
  kernels:
    - function: any
  samples: ["t(3)"]

- op: any.dim
  dtypes: [ordinary, complex]
  kernels:
    - function: any
  samples: ["t(5, 3) * mask(5, 3), 1"]
  errors: ["t(3), 1"]

- op: any.dims
  dtypes: [ordinary, complex]
  kernels:
    - function: any
  samples: ["t(5, 3) * mask(5, 3), [1], True"]

- op: var.correction
  dtypes: [floating, complex]
  kernels:
    - function: var
  samples: ["t(5, 3), [1]"]
  errors: ["t(3), [1]"]

- op: std.correction
  dtypes: [floating, complex]
  kernels:
    - function: standard_deviation
  samples: ["t(5, 3), [1]"]
  errors: ["t(3), [1]"]

- op: var_mean.correction
  dtypes: [floating, complex]
  kernels:
    - function: var_mean
  samples: ["t(5, 3), [1], correction=0, keepdim=True"]
  errors: ["t(3), [1]"]

- op: std_mean.correction
  dtypes: [floating, complex]
  kernels:
    - function: std_mean
  samples: ["t(5, 3), [1], correction=0, keepdim=True"]
  errors: ["t(3), [1]"]

- op: linalg_vector_norm
  dtypes: [floating, complex]
  kernels:
    - function: vector_norm
  samples: ["t(5, 3), 2, [1]"]
  errors: ["t(5, 0), inf, [1]", "t(3), dtype=torch.float16"]

- op: norm.ScalarOpt_dim
  dtypes: [floating, complex]
  kernels:
    - function: norm
  samples: ["t(5, 3), None, [1]"]

- op: norm.ScalarOpt_dim_dtype
  dtypes: [floating]
  kernels:
    - function: norm
  samples: ["t(5, 3), 2, [1], True, dtype=dtype"]

- op: hash_tensor
  dtypes: [ordinary, unsigned]
  kernels: [function: hash_tensor]
  tested_in: ops/reduction/test_reduction.py
  errors: ["t(3), mode=1"]

- op: trace
  releases: "<2.13"
  dtypes: [integral, float32, float64, complex]
  kernels:
    - function: trace
  samples: ["t(3, 4)"]
  errors: ["t(3)"]

- op: trace
  releases: ">=2.13"
  dtypes: [integral, floating, complex]
  kernels:
    - function: trace
  samples: ["t(3, 4)"]
  errors: ["t(3)"]
