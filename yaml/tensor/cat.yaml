# Joining tensors.

- op: cat
  dtypes: [any]
  kernels: [function: cat]
  samples:
    - "[t(5, 37), t(5, 40), t(5, 0)], 1"
    - "[t(2, 37), t(0), t(3, 37)]"
    - "[t(0, 2), t(0, 3)], -1"
  errors: ["[t(2, 3), t(2, 4)]", "[t(2), t(2)], 1", "[t(), t()]", "[t(2), t(2, 1)]"]

- op: stack
  dtypes: [any]
  kernels: [decomposition: aten]
  samples: ["[t(5, 37), t(5, 37)], 1"]
  errors: ["[t(2), t(3)]"]
