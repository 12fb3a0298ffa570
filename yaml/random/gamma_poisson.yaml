# Random values that are drawn by rejection.

- op: _standard_gamma
  dtypes: [floating]
  kernels: [function: standard_gamma]
  tested_in: ops/random/test_random.py

- op: _sample_dirichlet
  dtypes: [floating]
  kernels: [function: sample_dirichlet]
  tested_in: ops/random/test_random.py

- op: poisson
  dtypes: [floating]
  kernels: [function: poisson]
  tested_in: ops/random/test_random.py

- op: binomial
  dtypes: [floating]
  kernels: [function: binomial]
  tested_in: ops/random/test_random.py

- op: _standard_gamma_grad
  dtypes: [floating]
  kernels: [decomposition: gamma_poisson.gamma_slope]
  tested_in: ops/random/test_random.py

- op: _dirichlet_grad
  dtypes: [floating]
  kernels: [decomposition: gamma_poisson.dirichlet_slope]
  tested_in: ops/random/test_random.py
