# Random numbers as a function of a key, for torch.func. Before 2.14 the CPU had none to agree with.

- op: _philox_key_split
  releases: ">=2.14"
  dtypes: [unsigned]
  kernels: [function: split_key]
  tested_in: ops/random/test_stateless.py

- op: [_philox_key_fold_in, _philox_key_fold_in.Tensor]
  releases: ">=2.14"
  dtypes: [unsigned]
  kernels: [decomposition: stateless.fold_in]
  tested_in: ops/random/test_stateless.py

- op: _philox_uniform_
  releases: ">=2.14"
  dtypes: [floating, unsigned]
  kernels: [decomposition: stateless.uniform_]
  tested_in: ops/random/test_stateless.py

- op: _philox_uniform_.Tensor
  releases: ">=2.16"
  dtypes: [floating, unsigned]
  kernels: [decomposition: stateless.uniform_]
  tested_in: ops/random/test_stateless.py

- op: _philox_normal_
  releases: ">=2.14"
  dtypes: [floating, unsigned]
  kernels: [decomposition: stateless.normal_]
  tested_in: ops/random/test_stateless.py

- op: _philox_randint_
  releases: ">=2.15"
  dtypes: [integral, unsigned]
  kernels: [decomposition: stateless.randint_]
  tested_in: ops/random/test_stateless.py
