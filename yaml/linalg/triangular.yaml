# Solving with a triangular matrix.

- op: linalg_solve_triangular
  dtypes: [float32, float64, complex]
  kernels: [{ stub: triangular_solve_stub, function: triangular_solve }]
  samples:
    - "t(2, 4, 4, low=2), t(4, 3), upper=True"
    - "t(4, 4, low=0, high=1), t(2, 3, 4), upper=False, left=False, unitriangular=True"
  errors: ["t(3, 4), t(3, 3), upper=True", "t(3, 3), t(4, 3), upper=True", "t(3, 3), t(3), upper=True"]
