# x[indices], and assignment to it.

- op: index.Tensor
  dtypes: [any]
  kernels: [{ stub: index_stub, function: index }]
  samples: ["t(9, 16), [index(18, 20) - 9]", "t(5, 7), [None, index(7, 3)]", "t(5, 7), [mask(5)]", "t(3, 2), [index(3, 0)]"]
  errors: ["t(3, 2), [t(2)]", "t(3, 2), [index(3, 2), index(2, 3)]", "t(3, 2), [mask(2)]"]

- op: _index_put_impl_
  dtypes: [ordinary, complex]
  kernels: [function: index_put_]
  samples:
    - "t(9, 16), [torch.tensor([3, -1, 0])], t(3, 16)"
    - "t(5, 7), [index(10, 20) - 5], t(20, 7), True"
  errors: ["t(3, 2), [index(3, 2)], t(3, 2)", "t(3, 2), [index(3, 2)], index(3, 2, 2)"]
