# Random values, one draw per element.

- op: uniform_
  dtypes: [floating, complex]
  kernels: [{ stub: uniform_stub, function: uniform }]
  tested_in: ops/random/test_random.py

- op: normal_
  dtypes: [floating, complex]
  kernels: [{ stub: normal_stub, function: normal }]
  tested_in: ops/random/test_random.py

- op: [normal.Tensor_float, normal.float_Tensor, normal.Tensor_Tensor]
  dtypes: [floating]
  kernels: [decomposition: aten]
  tested_in: ops/random/test_random.py

- op: log_normal_
  dtypes: [floating]
  kernels: [{ stub: log_normal_stub, function: log_normal }]
  tested_in: ops/random/test_random.py

- op: exponential_
  dtypes: [floating]
  kernels: [{ stub: exponential_stub, function: exponential }]
  tested_in: ops/random/test_random.py

- op: cauchy_
  dtypes: [floating]
  kernels: [{ stub: cauchy_stub, function: cauchy }]
  tested_in: ops/random/test_random.py

- op: geometric_
  dtypes: [integral, floating]
  kernels: [{ stub: geometric_stub, function: geometric }]
  tested_in: ops/random/test_random.py

- op: random_
  dtypes: [ordinary, unsigned]
  kernels: [{ stub: random_stub, function: random_natural }]
  tested_in: ops/random/test_random.py

- op: random_.from
  dtypes: [ordinary, unsigned]
  kernels:
    - { stub: random_from_to_stub, function: random_from_to }
    - { stub: random_full_64_bits_range_stub, function: random_64_bits }
  tested_in: ops/random/test_random.py

- op: random_.to
  dtypes: [ordinary, unsigned]
  kernels: [decomposition: aten]
  tested_in: ops/random/test_random.py

- op: bernoulli_.float
  dtypes: [ordinary]
  kernels: [{ stub: bernoulli_scalar_stub, function: bernoulli_scalar }]
  tested_in: ops/random/test_random.py

- op: bernoulli_.Tensor
  dtypes: [ordinary]
  kernels: [{ stub: bernoulli_tensor_stub, function: bernoulli_tensor }]
  tested_in: ops/random/test_random.py

- op: bernoulli.out
  dtypes: [floating]
  kernels: [decomposition: aten]
  tested_in: ops/random/test_random.py

- op: native_dropout
  dtypes: [floating]
  kernels: [function: native_dropout]
  tested_in: ops/random/test_random.py

- op: rrelu_with_noise
  dtypes: [floating]
  kernels: [function: rrelu_with_noise]
  tested_in: ops/random/test_random.py

- op: native_dropout_backward
  dtypes: [ordinary]
  kernels: [function: native_dropout_backward]
  tested_in: ops/random/test_random.py

- op: randperm.generator_out
  dtypes: [integral, floating]
  kernels: [function: randperm]
  tested_in: ops/random/test_random.py
