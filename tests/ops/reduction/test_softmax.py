"""Each variant of softmax, forwards and backwards."""

import math

import pytest
import torch

from support import DEVICE, assert_same, check

aten = torch.ops.aten


def with_gradient(op, dim):
    def run(x, weights):
        y = op(x.requires_grad_(), dim)
        return y, torch.autograd.grad(y, x, weights)

    return run


# Each side of: short rows, 16 and 32 elements a thread, and rows too long for registers, backwards and forwards.
@pytest.mark.parametrize("columns", [1, 64, 68, 77, 4096, 4100, 16384, 16388, 32768, 50257])
def test_row_lengths(columns):
    x, weights = torch.randn(2, 3, columns)
    check(with_gradient(torch.softmax, 1), 3 * x, weights)
    # Most weights are below the default absolute tolerance, so this check has none. Float32 can't then meet the
    # default relative one: rounding an exponent near -25 costs 1e-6 by itself, and the CPU is off by up to 4e-6.
    assert_same((3 * x).to(DEVICE).softmax(1), (3 * x).double().softmax(1).float(), rtol=4e-6, atol=0)


@pytest.mark.parametrize(("shape", "dim"), [((300, 64), 1), ((2, 50257), 1), ((3, 21, 40), 1)])
@pytest.mark.parametrize("op", [torch.softmax, torch.log_softmax])
def test_many_rows_long_rows_and_other_dims(op, shape, dim):
    check(with_gradient(op, dim), torch.randn(shape), torch.randn(shape))


@pytest.mark.parametrize("op", [torch.softmax, torch.log_softmax, aten._safe_softmax])
def test_special_rows(op):
    x = torch.randn(7, 77)
    x[0, :70] = x[1] = x[2] = -math.inf
    x[2, 3] = x[3, 76] = math.nan
    x[4, 5] = math.inf
    x[5] *= 400
    check(lambda x: (op(x, 1), op(x.t().contiguous(), 0)), x)


def test_half_to_float():
    x, weights = torch.randn(5, 72).half(), torch.randn(5, 72)
    got = with_gradient(lambda x, dim: aten._softmax(x, dim, True), 1)(x.to(DEVICE), weights.to(DEVICE))
    assert_same(got, with_gradient(lambda x, dim: x.float().softmax(dim), 1)(x, weights))


def test_packs_of_halves():
    check(lambda x: x.softmax(1), torch.randn(5, 72).half())


def test_empty_and_zero_dim():
    check(lambda x: (x.softmax(0), x.log_softmax(1)), torch.empty(3, 0))
    check(lambda x: x.softmax(0), torch.tensor(2.0))


@pytest.mark.parametrize("function", [torch.softmax, torch.log_softmax])
@pytest.mark.parametrize("dtype", [torch.int32, torch.complex64])
def test_an_empty_tensor_may_have_any_dtype(function, dtype):
    check(lambda x: function(x, 0), torch.zeros(0, 3, dtype=dtype))
