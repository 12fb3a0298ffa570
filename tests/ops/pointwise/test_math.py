"""The accuracy of shaders/lib/real over the whole range of each type."""

import math

import pytest
import torch

from support import DEVICE

UNARY = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt erf erfc"
UNARY += " sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
# In units of the type's epsilon. The CPU's own float64 functions are off by up to one.
MOST_ERROR = 4


def spread(dtype, count=20001):
    largest = math.log10(torch.finfo(dtype).max) - 1
    sizes = torch.cat(
        [
            10 ** torch.linspace(-largest, largest, count, dtype=torch.float64),
            torch.rand(count) * 10,
            torch.rand(count) * 900,
        ]
    )
    return torch.cat([sizes, -sizes]).to(dtype)


def assert_accurate(function, *arguments):
    limits = torch.finfo(arguments[0].dtype)
    got = function(*(a.to(DEVICE) for a in arguments)).cpu()
    want = function(*(a.double() for a in arguments)).to(got.dtype)
    torch.testing.assert_close(got, want, rtol=MOST_ERROR * limits.eps, atol=limits.tiny, equal_nan=True)


@DTYPES
@pytest.mark.parametrize("name", UNARY.split())
def test_unary(name, dtype):
    x = spread(dtype)
    if name in ("sinh", "cosh"):
        x = x[(x.abs() < 709) | (x.abs() > 711)]  # the CPU's float64 overflows a little early
    assert_accurate(getattr(torch, name), x)


@DTYPES
@pytest.mark.parametrize("name", ["atan2", "hypot", "fmod"])
def test_binary(name, dtype):
    x = spread(dtype)
    y = x[torch.randperm(len(x))]
    usable = (x / y).double().abs() < 1e300  # beyond it, the CPU's vector fmod gives NaN
    assert_accurate(getattr(torch, name), x[usable], y[usable])


@DTYPES
def test_pow(dtype):
    assert_accurate(torch.pow, (torch.rand(30001) * 40).to(dtype), (torch.randn(30001) * 4).to(dtype))
    x = spread(dtype, 2001)
    assert_accurate(torch.pow, x, torch.randn(len(x), dtype=dtype))
    assert_accurate(torch.pow, x, torch.randint(-3, 0, x.shape).to(dtype))


@DTYPES
def test_results_that_users_expect_to_be_exact(dtype):
    whole = torch.arange(1, 301, dtype=dtype)
    ours = whole.to(DEVICE)
    assert ((ours[:, None] * ours) / ours).cpu().equal(whole[:, None].expand(300, 300))
    assert (ours[:, None] / ours).cpu().equal(whole[:, None] / whole)
    assert (ours * ours).sqrt().cpu().equal(whole)
    assert ours.sqrt().cpu().equal(torch.tensor([math.sqrt(n) for n in range(1, 301)], dtype=dtype))
    assert (2 ** ours[:100]).log2().cpu().equal(whole[:100])
    assert ours[:100].exp2().cpu().equal(2 ** whole[:100])
    assert (10 ** whole[:10]).to(DEVICE).log10().cpu().equal(whole[:10])
    assert (10 ** ours[:7]).cpu().equal(10 ** whole[:7])
