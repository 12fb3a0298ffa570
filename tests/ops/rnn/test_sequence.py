"""Recurrent layers over whole sequences."""

import copy

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._pytree import tree_leaves

from support import DEVICE, check, whole
from support.gradients import check_module
from torch_metalops import _C

pytestmark = pytest.mark.filterwarnings("ignore:LSTM with projections")
each_kind = pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])


def padded(run, x, *states):
    return run(x, states if len(states) == 2 else states[0])


def packed(run, x, *states):
    output, last = padded(run, pack_padded_sequence(x, [2, 4, 1], batch_first=True, enforce_sorted=False), *states)
    return pad_packed_sequence(output, batch_first=True)[0], last


@pytest.mark.parametrize("call", [padded, packed])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("kind", "widths"), [(nn.LSTM, [6, 6]), (nn.LSTM, [3, 6]), (nn.GRU, [6]), (nn.RNN, [6])])
def test_layers(kind, widths, dtype, call):
    options = {"proj_size": 3} if widths[0] == 3 else {}
    module = kind(5, 6, num_layers=2, bidirectional=True, batch_first=True, dtype=dtype, **options)
    states = [torch.randn(4, 3, width, dtype=dtype) for width in widths]
    check_module(module, torch.randn(3, 4, 5, dtype=dtype), *states, call=call)


@each_kind
@pytest.mark.parametrize(("batch", "hidden"), [(1, 36), (2, 1), (4, 36), (5, 36), (37, 20)])
def test_each_height_of_a_team(kind, batch, hidden):
    check_module(kind(3, hidden, bias=False), torch.randn(3, batch, 3))


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize(("dtype", "most"), [(torch.float32, 256), (torch.bfloat16, 64)], ids=str)
def test_each_side_of_the_fused_product(dtype, most, fused):
    """Whole numbers make the product exact."""
    module, batch = nn.LSTM(2, 512, bias=False, dtype=dtype).requires_grad_(False), most + (not fused)
    for weight in module.parameters():
        weight.copy_(whole(*weight.shape, limit=1) / 16)
    _C.testing.watch_kernels()
    operands = whole(1, batch, 2, dtype=dtype, limit=1), *whole(2, 1, batch, 512, dtype=dtype, limit=1)
    check(lambda x, *states: copy.deepcopy(module).to(x)(x, states), *operands)
    assert ("Rows=0" not in _C.testing.last_kernel()) == fused


def test_projections_without_a_batch():
    check_module(nn.LSTM(5, 6, proj_size=3), torch.randn(4, 5))


@each_kind
def test_second_order_of_a_module_that_feeds_itself(kind):
    check_module(kind(4, 4, bidirectional=False), torch.randn(2, 3, 4), call=lambda run, x: run(run(x)[0]), order=2)


@each_kind
def test_transforms(kind):
    module = kind(4, 4).requires_grad_(False)

    def derivatives(x):
        run = copy.deepcopy(module).to(x.device)
        jacobian = torch.autograd.functional.jacobian(lambda x: run(x)[0], x, vectorize=True)
        with torch.inference_mode():
            plain = run(x)
        return jacobian, torch.func.grad(lambda x: run(x)[0].sum())(x), plain

    check(derivatives, torch.randn(2, 3, 4))


@each_kind
def test_export(kind):
    module, x = kind(4, 4).to(DEVICE), torch.randn(2, 3, 4, device=DEVICE)
    exported = torch.export.export(module, (x,), dynamic_shapes=({1: torch.export.Dim("batch")},))
    x = torch.randn(2, 5, 4, device=DEVICE)
    torch.testing.assert_close(exported.run_decompositions().module()(x), module(x))


@each_kind
def test_autocast(kind):
    module, x = kind(4, 4).to(DEVICE), torch.randn(3, 2, 4, device=DEVICE)
    narrow = copy.deepcopy(module).bfloat16()
    with torch.autocast(DEVICE, torch.bfloat16):
        got = tree_leaves(module(x))
    want = tree_leaves(narrow(x.bfloat16()))
    torch.testing.assert_close(got, want, rtol=0, atol=0)
    torch.testing.assert_close(got[0].float(), module(x)[0], rtol=0, atol=2 * torch.finfo(torch.bfloat16).eps)
    (got[0].sum() + want[0].sum()).backward()
    assert module.weight_hh_l0.grad.equal(narrow.weight_hh_l0.grad.float())


@each_kind
def test_dropout_lies_between_layers_in_training(kind):
    module, x = kind(4, 4, num_layers=2, dropout=1.0), torch.randn(3, 2, 4)
    check_module(module, x)
    check_module(module.eval(), x)


def test_operands_that_do_not_fit():
    weights = list(nn.GRU(4, 4).to(DEVICE).parameters())
    x, state = torch.randn(3, 2, 4, device=DEVICE), torch.randn(1, 2, 4, device=DEVICE)
    for wrong in [x[..., 1:], state, weights], [x, state, [*weights[:3], weights[3][1:]]], [x, state.cpu(), weights]:
        with pytest.raises(RuntimeError):
            torch.gru(*wrong, True, 1, 0.0, False, False, False)
