"""Sorting and what is made from it, on rows of one tile and of many."""

import math

import pytest
import torch

from support import check_exact, whole

SPECIAL = torch.tensor([0.0, math.nan, -0.0, math.inf, 1e-42, -math.nan, -math.inf, 0.0, -1e-42, 2])


@pytest.mark.parametrize("shape", [(3, 1), (1500, 2), (70, 33), (2, 2048), (2, 2049), (3, 10000), (1, 70001)])
@pytest.mark.parametrize("descending", [False, True])
def test_sort_is_stable(shape, descending):
    check_exact(lambda x: x.sort(stable=True, descending=descending), whole(*shape, limit=300))


def test_sort_keeps_64_bits():
    check_exact(lambda x: x.sort(stable=True), whole(5000, dtype=torch.int64) * 2**61 + torch.randint(9, (5000,)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_nan_is_largest_and_zeros_are_equal(dtype):
    check_exact(lambda x: [x.sort(stable=True, descending=flag) for flag in (False, True)], SPECIAL.to(dtype))


def test_sort_into_its_input():
    check_exact(lambda x, indices: torch.sort(x, out=(x, indices)), torch.randperm(3000).float(), torch.arange(3000))


@pytest.mark.parametrize("k", [0, 1, 50, 2048, 2049, 5000, 10241])
def test_topk(k):
    x = torch.randperm(2 * 10241).float().view(2, -1)
    check_exact(lambda x: (x.topk(k), x.t().topk(k, 0, largest=False)), x)


def test_medians_with_nan():
    x = torch.stack([SPECIAL, torch.arange(10.0)])
    check_exact(lambda x: (x.median(1), x.nanmedian(1, keepdim=True), x.median(), x.nanmedian()), x)


def test_searchsorted_with_sorter_and_special_values():
    boundaries = whole(3, 50, limit=9)
    search = lambda b, x, order: torch.searchsorted(b, x, sorter=order, out_int32=True)  # noqa: E731
    check_exact(search, boundaries, SPECIAL.repeat(3, 1), boundaries.argsort())


@pytest.mark.parametrize("count", [0, 32, 33])
def test_isin(count):
    tests = whole(count, limit=40)
    tests[:20] = math.nan
    check_exact(torch.isin, torch.cat([torch.arange(-45.0, 45), SPECIAL[:4]]), tests)


def test_empty_and_zero_dim():
    check_exact(lambda x: (x.sort(0), x.sort(1), x.topk(2, 0), x.median(), x.median(0)), torch.empty(3, 0))
    check_exact(lambda x: (x.sort(), x.topk(1), x.kthvalue(1), x.median(0, True), x.mode()), torch.tensor(2.0))


def test_kthvalue_of_one_boolean():
    check_exact(lambda x: tuple(x.kthvalue(1)), torch.tensor(True))
