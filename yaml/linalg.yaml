# Linear algebra besides matrix products.

- op: linalg_cross
  dtypes: [integral, floating, complex]
  kernels:
    - decomposition: linalg.cross
  samples: ["t(3, 5), t(3, 1), dim=0"]
  errors: ["t(4), t(4)", "t(2, 3), t(3)"]

- op: linalg_solve_triangular
  dtypes: [float32, float64]
  kernels:
    - decomposition: linalg.solve_triangular
  samples:
    - "t(2, 4, 4, low=2), t(4, 3), upper=True"
    - "t(4, 4, low=0, high=1), t(2, 3, 4), upper=False, left=False, unitriangular=True"
  errors: ["t(3, 4), t(3, 3), upper=True", "t(3, 3), t(4, 3), upper=True", "t(3, 3), t(3), upper=True"]
