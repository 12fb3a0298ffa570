# Reads through indices, and rearrangements.

- op: index_select
  dtypes: [ordinary, complex]
  distinct_out: true
  kernels: [function: index_select]
  samples: ["t(9, 16), 0, index(9, 20)", "t(5, 7), -1, index(7, 3).int()", "t(), 0, index(1)", "t(3, 2), 0, index(3, 0)"]
  errors: ["t(3, 2), 0, index(3, 2, 2)", "t(3, 2), 0, t(2)", "t(3, 2), 2, index(2, 2)"]

- op: gather
  dtypes: [ordinary, complex]
  kernels: [function: gather]
  samples: ["t(5, 7), 1, index(7, 4, 9)", "t(5, 7), -2, index(5, 8, 7)", "t(), 0, index(1)", "t(3, 2), 0, index(3, 0, 2)"]
  errors: ["t(3, 2), 0, index(3, 2)", "t(3, 2), 0, index(3, 2, 3)"]

- op: take
  dtypes: [ordinary, complex]
  distinct_out: true
  kernels: [function: take]
  samples: ["t(5, 7), index(70, 4, 3) - 35", "t(), index(1)"]
  errors: ["t(3), index(3, 2).int()", "t(0), index(1, 2)"]

- op: flip
  dtypes: [ordinary, complex]
  kernels: [function: flip]
  samples: ["t(5, 16), [0]", "t(3, 4, 5), [-1, 0]", "t(), [0]", "t(0, 2), [0, 1]"]
  errors: ["t(3, 2), [0, 0]", "t(3, 2), [2]"]

- op: roll
  dtypes: [ordinary, complex]
  kernels: [decomposition: aten]
  samples: ["t(5, 7), [2, -3], [0, 1]", "t(5, 7), [9]", "t(0, 2), [1], [0]"]
  errors: ["t(5, 7), [1, 2], [0]"]
