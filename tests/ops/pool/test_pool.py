"""What the manifest's samples leave out of pooling: memory formats, big windows, special values, half gradients."""

import math

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact, whole
from support.gradients import with_gradients

POOLS = {
    "max": lambda x, rank: getattr(F, f"max_pool{rank}d")(x, 3, 2, 1, return_indices=True),
    "avg": lambda x, rank: getattr(F, f"avg_pool{rank}d")(x, 3, 2, 1, ceil_mode=True),
    "adaptive_max": lambda x, rank: getattr(F, f"adaptive_max_pool{rank}d")(x, 3, return_indices=True),
    "adaptive_avg": lambda x, rank: getattr(F, f"adaptive_avg_pool{rank}d")(x, 3),
}
each_pool = pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)


@each_pool
@pytest.mark.parametrize(("rank", "memory_format"), [(2, torch.channels_last), (3, torch.channels_last_3d)])
def test_channels_last(pool, rank, memory_format):
    x = torch.randn(2, 5, *(7, 8, 4)[:rank]).contiguous(memory_format=memory_format)
    check(with_gradients(lambda x: pool(x, rank)), x)
    got, want = (with_gradients(lambda x: pool(x, rank))(x.detach().to(device)) for device in (DEVICE, "cpu"))
    for ours, theirs in zip(got, want, strict=True):
        assert ours[0].is_contiguous(memory_format=memory_format) or theirs[0].is_contiguous()


@each_pool
def test_one_dimension_and_second_order(pool):
    check(with_gradients(lambda x: pool(x, 1), order=2), torch.randn(2, 3, 11))


@pytest.mark.parametrize("dtype", [torch.int64, torch.float16, torch.float32])
def test_avg_pool3d(dtype):
    def pool(x):
        wide = x.float() if x.is_cpu and dtype == torch.float16 else x
        return F.avg_pool3d(wide, (3, 2, 4), (2, 1, 3), (1, 0, 2), True, False).to(x.dtype)

    check(with_gradients(pool) if dtype.is_floating_point else pool, whole(2, 6, 6, 9, dtype=dtype, limit=50))


def test_fractional_windows_on_a_long_axis():
    def pool(x, samples):
        return F.fractional_max_pool2d(x, (2, 5), (2, 311), return_indices=True, _random_samples=samples)

    x, samples = torch.randn(2, 3, 4, 1000), torch.rand(2, 3, 2)
    check_exact(with_gradients(lambda x: pool(x, samples.to(x.device))), x)


def test_fractional_windows_in_three_dimensions():
    def pool(x):
        return F.fractional_max_pool3d(x, 2, (3, 2, 4), _random_samples=samples.to(x.device))

    samples = torch.rand(2, 3, 3)
    check_exact(with_gradients(pool), torch.randn(2, 3, 5, 6, 7))


def test_max_pool1d_without_gradients():
    check_exact(lambda x: F.max_pool1d(x, 4, 3, 1, 2), torch.randn(2, 3, 21))


@each_pool
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_gradients(pool, dtype):
    check(with_gradients(lambda x: pool(x, 2)), torch.randn(2, 3, 7, 8).to(dtype))


@pytest.mark.parametrize("window", [(2, 2), (3, 3), (3, 4), (31, 33), (32, 32)])
def test_ties_and_special_values(window):
    x = whole(4, 40, 70)
    x[1] = -math.inf
    x[2, ::5, ::3] = math.nan
    x[3, 1::7, 2::9] = math.inf
    check_exact(lambda x: F.max_pool2d(x, window, padding=1, return_indices=True), x)
    check(lambda x: F.avg_pool2d(x, window, padding=1, count_include_pad=False), x)


def test_global_pooling():
    x = torch.randn(1, 2, 300, 301)
    check_exact(with_gradients(lambda x: F.adaptive_max_pool2d(x, 1, return_indices=True)), x)
    check(with_gradients(lambda x: F.adaptive_avg_pool2d(x, (1, 2))), x)


def test_gradient_of_an_expanded_sum():
    check(lambda x: torch.autograd.grad(F.max_pool2d(x, 2).sum(), x), torch.randn(2, 3, 6, 6, requires_grad=True))


def test_adaptive_averages_into_given_tensors():
    def run(x):
        aten = torch.ops.aten
        planes, volumes, gradient = (x.new_empty(0) for _ in range(3))
        aten.adaptive_avg_pool2d.out(x, [2, 3], out=planes)
        aten.adaptive_avg_pool3d.out(x, [2, 2, 3], out=volumes)
        aten.adaptive_avg_pool3d_backward.grad_input(volumes, x, grad_input=gradient)
        return planes, volumes, gradient

    check(run, torch.randn(2, 3, 5, 7))
