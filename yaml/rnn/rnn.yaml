# Recurrent cells. The CPU has none of these ops: its modules are the reference.

- op: _thnn_fused_lstm_cell
  dtypes: [floating]
  kernels: [function: lstm_cell]
  tested_in: ops/rnn/test_rnn.py

- op: _thnn_fused_lstm_cell_backward_impl
  dtypes: [floating]
  kernels: [function: lstm_cell_backward]
  tested_in: ops/rnn/test_rnn.py

- op: _thnn_fused_gru_cell
  dtypes: [floating]
  kernels: [function: gru_cell]
  tested_in: ops/rnn/test_rnn.py

- op: _thnn_fused_gru_cell_backward
  dtypes: [floating]
  kernels: [function: gru_cell_backward]
  tested_in: ops/rnn/test_rnn.py
