# Sorting, order statistics and searching. tests/ops/sort/test_sort.py has long rows, ties and NaN.

- op: sort.stable
  dtypes: [ordinary]
  kernels:
    - function: sort
  samples: ["t(5, 37), stable=True", "t(5, 37), stable=True, dim=0, descending=True"]
  errors: ["t(3), stable=True, dim=1"]

- op: topk
  dtypes: [integral, floating]
  kernels:
    - function: topk
  samples:
    - "torch.tensor([[3, 9, 1, 4, 7], [8, 2, 6, 0, 5]]).to(dtype), 3"
    - "torch.tensor([[3, 9, 1, 4, 7], [8, 2, 6, 0, 5]]).to(dtype), 1, 0, False"
  errors: ["t(3), 4"]

- op: kthvalue
  dtypes: [ordinary]  # bool only with no dimensions, as on the CPU
  distinct_out: true
  kernels:
    - function: kthvalue
  samples:
    - "torch.tensor([[3, 9, 1, 4, 7], [8, 2, 6, 0, 5]]).to(dtype), 2"
    - "torch.tensor([[3, 9, 1, 4, 7], [8, 2, 6, 0, 5]]).to(dtype), 2, 0, True"
  errors: ["t(3), 4", "t(3), 0", "t(0), 1"]

- op: median
  dtypes: [integral, floating]
  kernels:
    - function: median
  samples: ["t(5, 4)"]

- op: median.dim
  dtypes: [integral, floating]
  kernels:
    - function: median
  samples: ["t(5, 4), 1"]
  errors: ["t(5, 0), 1"]

- op: nanmedian
  dtypes: [integral, floating]
  kernels:
    - function: nanmedian
  samples: ["t(5, 4)"]

- op: nanmedian.dim
  dtypes: [integral, floating]
  kernels:
    - function: nanmedian
  samples: ["t(5, 4), 1"]
  errors: ["t(5, 0), 1"]

- op: mode
  dtypes: [ordinary]
  derive_out: true  # PyTorch's is declared for every device, but refuses ours
  kernels:
    - decomposition: sort.mode
  samples: ["torch.tensor([[3, 0, 3, 0, 7], [1, 2, 2, 0, 2]]).to(dtype)"]
  errors: ["t(5, 0)"]

- op: searchsorted.Tensor
  dtypes: [ordinary]
  kernels:
    - function: searchsorted
  samples: ["t(5, 7).sort().values, t(5, 3)", "t(7).sort().values, t(5, 3, dtype=torch.float32), side='right'"]
  errors: ["t(5, 7), t(4, 3)", "t(7), t(3), side='up'", "t(7), t(3), right=True, side='left'"]

- op: searchsorted.Scalar
  dtypes: [ordinary]
  kernels:
    - function: searchsorted
  samples: ["t(7).sort().values, 1"]

- op: bucketize.Tensor
  dtypes: [ordinary]
  kernels:
    - function: bucketize
  samples: ["t(5, 3), t(7, dtype=torch.float32).sort().values, right=True"]
  errors: ["t(3), t(2, 2)"]

- op: bucketize.Scalar
  dtypes: [ordinary]
  kernels:
    - function: bucketize
  samples: ["1, t(7).sort().values"]

- op: isin.Tensor_Tensor
  dtypes: [integral, floating]
  kernels:
    - function: isin
  samples: ["index(5, 5, 3).to(dtype), index(5, 3).to(dtype)"]

- op: isin.Tensor_Scalar
  dtypes: [integral, floating]
  kernels:
    - decomposition: aten
  samples: ["index(5, 5, 3).to(dtype), 2, invert=True"]

- op: isin.Scalar_Tensor
  dtypes: [integral, floating]
  kernels:
    - function: isin_number
  samples: ["2, index(5, 3).to(dtype)", "2.0, index(5, 3).to(dtype), invert=True"]
