"""The one rule for rounding, with the CPU on both sides."""

import pytest
import torch

from torch_metalops._cli.selftest.closeness import assert_same, default_tolerance


def softmax_gradient(x, grad):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(x.softmax(-1), x, grad)[0]


def judge(got, function, *args):
    return assert_same(got, function(*args), lambda change: function(*change(args)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_small_elements_get_no_share_of_the_largest(dtype):
    args = (torch.randn(64, 1000) * 3).to(dtype), torch.randn(64, 1000).to(dtype)
    right = softmax_gradient(*args)
    assert judge(right, softmax_gradient, *args) is False
    with pytest.raises(AssertionError):
        judge(right * (right.abs() > right.abs().max() / 256), softmax_gradient, *args)


def test_sums_that_cancel_may_round_in_another_order():
    x = torch.randn(500, 200) * 100
    assert judge(x.flip(1).sum(1), lambda x: x.sum(1), x) is True


def test_a_jump_nearby_excuses_nothing():
    x = torch.arange(1.0, 9.0)
    with pytest.raises(AssertionError):
        judge(x - 1, torch.floor, x)


@pytest.mark.parametrize("wrong", [torch.nan, torch.inf])
def test_no_rounding_leads_to(wrong):
    with pytest.raises(AssertionError):
        judge(torch.full((3,), wrong), torch.exp, torch.randn(3))


@pytest.mark.parametrize("dtype", [torch.half, torch.bfloat16, torch.float, torch.double, torch.cfloat, torch.int])
def test_the_default_tolerance_is_pytorchs(dtype):
    assert default_tolerance(dtype) == torch.testing._comparison.default_tolerances(dtype)
