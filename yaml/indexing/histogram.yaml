# Histograms.

- op: bincount
  dtypes: [integral]
  kernels: [function: bincount]
  samples: ["t(50, low=0)", "t(50, low=0), t(50, dtype=torch.float32), 9", "t(0), None, 3"]
  errors: ["t(5, low=-4, high=-1)", "t(2, 2, low=0)", "t(5, low=0), t(4)"]

- op: histc
  dtypes: [integral, floating]
  kernels: [function: histc]
  tested_in: ops/indexing/test_indexing.py

- op: histogram.bin_ct
  dtypes: [floating]
  kernels: [decomposition: histogram.histogram]
  samples: ["t(50), 4, range=[-4, 4]", "t(5, 7), 1", "t(0), 2"]
  errors: ["t(5), 0", "t(5), 2, range=[1, 0]", "t(5) / 0, 2", "t(5), 2, weight=t(4)"]

- op: histogram.bins_tensor
  dtypes: [floating]
  kernels: [decomposition: histogram.histogram]
  samples: ["index(5, 50).to(dtype), torch.tensor([0, 1, 3]).to(dtype), weight=index(4, 50).to(dtype), density=True"]

- op: _histogramdd_bin_edges
  dtypes: [floating]
  kernels: [decomposition: histogram.even_edges]
  tested_in: ops/indexing/test_indexing.py

- op: _histogramdd_from_bin_cts
  dtypes: [floating]
  kernels: [decomposition: histogram.in_even_bins]
  tested_in: ops/indexing/test_indexing.py

- op: _histogramdd_from_bin_tensors
  dtypes: [floating]
  kernels: [decomposition: histogram.between_edges]
  tested_in: ops/indexing/test_indexing.py
