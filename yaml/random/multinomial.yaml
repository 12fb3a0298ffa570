# Drawing categories by their probabilities.

- op: multinomial
  dtypes: [floating]
  kernels: [function: multinomial]
  tested_in: ops/random/test_random.py
