# Packing and spreading the elements that a mask picks.

- op: nonzero
  dtypes: [ordinary, complex]
  kernels: [function: nonzero]
  samples: ["t(5, 37) * mask(5, 37)", "t()", "t(0, 2)", "t(3) * False"]

- op: nonzero_static
  dtypes: [ordinary, complex]
  kernels: [function: nonzero_static]
  samples: ["t(5, 37) * mask(5, 37), size=20", "t(5, 37) * mask(5, 37), size=200, fill_value=7"]
  errors: ["t(3), size=-1"]

- op: masked_select
  dtypes: [ordinary, complex]
  distinct_out: true
  kernels: [function: masked_select]
  samples: ["t(5, 37), mask(37)", "t(), mask(5)", "t(0, 2), mask(2)"]
  errors: ["t(3), t(3)", "t(3), mask(4)"]

- op: masked_scatter_
  dtypes: [ordinary, complex]
  kernels: [function: masked_scatter_]
  samples: ["t(5, 37), mask(37), t(10, 19)", "t(3), mask(3) & False, t(0)"]
  errors: ["t(3), mask(3) | True, t(2)", "t(3), mask(3) | True, t(0)", "t(3), t(3), t(3)"]
