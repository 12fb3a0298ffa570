# LSTM and GRU over whole sequences, in place of PyTorch's loop over the cells.

- op: lstm.input
  dtypes: [any]
  also_autograd: true
  kernels: [function: lstm]
  tested_in: ops/rnn/test_sequence.py

- op: lstm.data
  dtypes: [any]
  also_autograd: true
  kernels: [function: packed_lstm]
  tested_in: ops/rnn/test_sequence.py

- op: gru.input
  dtypes: [any]
  also_autograd: true
  kernels: [function: gru]
  tested_in: ops/rnn/test_sequence.py

- op: gru.data
  dtypes: [any]
  also_autograd: true
  kernels: [function: packed_gru]
  tested_in: ops/rnn/test_sequence.py
