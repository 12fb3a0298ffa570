# Writes through indices.

- op: scatter.src
  dtypes: [ordinary, complex]
  kernels: [function: scatter]
  samples: ["t(5, 7), 1, index(99, 4, 7).argsort(1)[:, :3], t(4, 3)", "t(), 0, index(1), t()", "t(3), 0, index(3, 0), t(0)"]
  errors: ["t(3, 2), 0, index(3, 2, 2), t(1, 2)", "t(3), 0, t(2), t(2)"]

- op: scatter.value
  dtypes: [ordinary, complex]
  kernels: [function: scatter]
  samples: ["t(5, 7), -2, index(5, 3, 6), 1"]

- op: scatter.reduce
  dtypes: [ordinary, complex]
  kernels: [function: scatter]
  samples: ["t(5, 7), 1, index(7, 4, 9), t(5, 9), reduce='add'", "t(5, 7), 1, index(7, 4, 9), t(5, 9), reduce='multiply'"]
  errors: ["t(3), 0, index(3, 2), t(2), reduce='amax'"]

- op: scatter.value_reduce
  dtypes: [ordinary, complex]
  kernels: [function: scatter]
  samples: ["t(5, 7), 1, index(7, 4, 9), 2, reduce='multiply'"]

- op: scatter_add
  dtypes: [ordinary, complex]
  kernels: [function: scatter_add]
  samples: ["t(5, 7), 1, index(7, 4, 9), t(4, 9)"]

- op: scatter_reduce.two
  dtypes: [ordinary]
  kernels: [function: scatter_reduce]
  samples:
    - "t(5, 7), 1, index(7, 4, 9), t(4, 9), 'prod'"
    - "t(5, 7), 1, index(7, 4, 9), t(4, 9), 'amax', include_self=False"
    - "t(5, 7), 1, index(7, 4, 9), t(4, 9), 'amin', include_self=False"
  errors: ["t(3), 0, index(3, 2), t(2), 'median'"]

- op: index_add
  dtypes: [ordinary, complex]
  kernels: [function: index_add]
  samples: ["t(5, 7), 0, index(5, 20), t(20, 7)", "t(5, 7), -1, index(7, 3).int(), t(5, 3), alpha=2"]
  errors: ["t(3, 2), 0, index(3, 2), t(3, 2)"]

- op: index_reduce
  dtypes: [ordinary]
  kernels: [function: index_reduce]
  samples: ["t(5, 7), 0, index(5, 6), t(6, 7), 'amax'", "t(5, 7), 0, index(5, 6), t(6, 7), 'prod'"]
  errors: ["t(3), 0, index(3, 2), t(2), 'sum'"]

- op: index_copy
  dtypes: [ordinary, complex]
  kernels: [function: index_copy]
  samples: ["t(9, 16), 0, torch.tensor([3, 8, 0]), t(3, 16)", "t(), 0, index(1), t()", "t(3), 0, index(3, 1), t()"]
  errors: ["t(3, 2), 0, index(3, 2), t(3, 2)"]

- op: index_fill_.int_Scalar
  dtypes: [ordinary, complex]
  kernels: [function: index_fill_]
  samples: ["t(5, 7), 1, index(14, 3) - 7, 1", "t(), 0, index(1), 1"]
  errors: ["t(3), 0, index(3, 2).int(), 1", "t(3), 0, index(3, 2, 2), 1"]

- op: index_fill_.int_Tensor
  dtypes: [ordinary, complex]
  kernels: [function: index_fill_]
  samples: ["t(5, 7), 0, index(5, 3), t()"]
  errors: ["t(3), 0, index(3, 2), t(2)"]

- op: put_
  dtypes: [ordinary, complex]
  kernels: [function: put_]
  samples: ["t(5, 7), torch.tensor([3, -1, 20]), t(3)", "t(5, 7), index(35, 4, 9), t(4, 9), True"]
  errors: ["t(3), index(3, 2), t(3)"]
