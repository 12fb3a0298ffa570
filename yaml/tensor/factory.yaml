# Tensors made from numbers alone.

- op: arange.start_out
  releases: ">=2.16"
  dtypes: [integral, floating, complex]
  kernels: [function: arange]
  tested_in: ops/tensor/test_factory.py

- op: arange.start_out
  releases: "<2.16"
  dtypes: [integral, floating]
  kernels: [function: arange]
  tested_in: ops/tensor/test_factory.py

- op: range.out
  dtypes: [integral, floating]
  kernels: [function: range]
  tested_in: ops/tensor/test_factory.py

- op: linspace.out
  dtypes: [integral, floating, complex]
  kernels: [function: linspace]
  tested_in: ops/tensor/test_factory.py

- op: logspace.out
  dtypes: [integral, floating, complex]
  kernels: [function: logspace]
  tested_in: ops/tensor/test_factory.py

- op: [eye.out, eye.m_out]
  dtypes: [ordinary, complex]
  kernels: [function: eye]
  tested_in: ops/tensor/test_factory.py

- op: _efficientzerotensor
  dtypes: [any]
  kernels: [function: efficient_zeros]
  tested_in: ops/tensor/test_factory.py

- op: tril_indices
  dtypes: [integral, floating]
  kernels: [decomposition: factory.tril_indices]
  tested_in: ops/tensor/test_factory.py

- op: triu_indices
  dtypes: [integral, floating]
  kernels: [decomposition: factory.triu_indices]
  tested_in: ops/tensor/test_factory.py

- op: kaiser_window.beta
  dtypes: [floating]
  kernels: [{ stub: kaiser_window_stub, function: kaiser_window }]
  tested_in: ops/tensor/test_factory.py
