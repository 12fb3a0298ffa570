"""Recurrent cells."""

import pytest
import torch
from torch import nn

from support import DEVICE, check
from support.gradients import check_module, with_gradients


def lstm_cell(input_gates, hidden_gates, cell, input_bias, hidden_bias):
    if not cell.is_cpu:
        return torch.ops.aten._thnn_fused_lstm_cell(input_gates, hidden_gates, cell, input_bias, hidden_bias)[:2]
    i, f, g, o = (input_gates + hidden_gates + input_bias + hidden_bias).chunk(4, 1)
    cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
    return o.sigmoid() * cell.tanh(), cell


def gru_cell(input_gates, hidden_gates, state, input_bias, hidden_bias):
    if not state.is_cpu:
        return torch.ops.aten._thnn_fused_gru_cell(input_gates, hidden_gates, state, input_bias, hidden_bias)[0]
    (ir, iz, new), (hr, hz, hidden) = (input_gates + input_bias).chunk(3, 1), (hidden_gates + hidden_bias).chunk(3, 1)
    return torch.lerp((new + (ir + hr).sigmoid() * hidden).tanh(), state, (iz + hz).sigmoid())


def cell_arguments(gates, batch, dtype=torch.float32):
    shapes = (batch, gates * 70), (batch, gates * 70), (70, batch), (gates * 70,), (gates * 70,)
    tensors = [torch.randn(shape).to(dtype) for shape in shapes]
    return *tensors[:2], tensors[2].T, *tensors[3:]


each_cell = pytest.mark.parametrize(("cell", "gates"), [(lstm_cell, 4), (gru_cell, 3)])


@each_cell
def test_cells(cell, gates):
    for batch in 0, 5:
        check(with_gradients(cell), *cell_arguments(gates, batch))
    for dtype in torch.float16, torch.bfloat16, torch.float64:
        check(cell, *cell_arguments(gates, 5, dtype))


@each_cell
def test_cells_refuse_other_shapes(cell, gates):
    for short in range(5):
        tensors = [(t[1:] if i == short else t).to(DEVICE) for i, t in enumerate(cell_arguments(gates, 5))]
        with pytest.raises(RuntimeError, match="expected a Float tensor of size"):
            cell(*tensors)


@pytest.mark.parametrize("kind", [nn.LSTMCell, nn.GRUCell, nn.RNNCell])
@pytest.mark.parametrize("bias", [True, False])
def test_cell_modules_to_second_order(kind, bias):
    check_module(kind(5, 6, bias), torch.randn(3, 5), order=2)
