"""Sorting and what is made from it, on rows of one tile and of many."""

import math

import pytest
import torch

from support import DEVICE, assert_same, check_exact, whole, working_bytes

SPECIAL = torch.tensor([0.0, math.nan, -0.0, math.inf, 1e-42, -math.nan, -math.inf, 0.0, -1e-42, 2])


PROPERTIES = torch.metalops.get_device_properties()
# The elements that a group sorts by radix, if they have up to 4 bytes.
TILE = (12 if PROPERTIES._details["registers"] < 256 else 16) * min(256, 16 * PROPERTIES.warp_size)
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]


def both_ways(x):
    return [x.sort(stable=True, descending=flag) for flag in (False, True)]


def any_bits(*shape, dtype):
    return torch.randint(256, (*shape[:-1], shape[-1] * dtype.itemsize), dtype=torch.uint8).view(dtype)


@pytest.mark.parametrize("shape", [(3, 1), (1500, 2), (70, 33), (3, 512), (3, 513), (2, TILE), (2, TILE + 1)], ids=str)
def test_sort_is_stable(shape):
    """By a network, by radix in one group, and in several."""
    check_exact(both_ways, whole(*shape, limit=300))


@pytest.mark.parametrize("length", [128 * TILE, 128 * TILE + 1])
def test_sort_of_many_tiles(length):
    """Past 128 their counts are scanned."""
    check_exact(lambda x: x.sort(stable=True), any_bits(2, length, dtype=torch.int16))


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS, ids=str)
def test_every_digit_counts(dtype):
    for length in (100, TILE // 2, TILE // 2 + 1, 2 * TILE + 9):
        x = any_bits(2, length, dtype=dtype)
        check_exact(both_ways, x)
        assert torch.equal(
            x.to(DEVICE).sort().values.cpu().view(torch.uint8), x.sort(stable=True).values.view(torch.uint8)
        )


@pytest.mark.parametrize("digits", [0, 0xFF, 0xFF00, 0xFF00FF00, 0x7F00FF00FF0000FF], ids=hex)
def test_digits_that_never_differ_are_skipped(digits):
    check_exact(both_ways, any_bits(2, TILE + 9, dtype=torch.int64) & digits)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("copies", [1, 60, 500])
def test_nan_is_largest_and_zeros_are_equal(dtype, copies):
    check_exact(both_ways, SPECIAL.to(dtype).repeat(copies))


def test_sort_into_its_input():
    check_exact(lambda x, indices: torch.sort(x, out=(x, indices)), torch.randperm(3000).float(), torch.arange(3000))


@pytest.mark.parametrize("k", [0, 1, 50, 513, 5000, 10241])
def test_topk(k):
    x = torch.randperm(2 * 10241).float().view(2, -1)
    check_exact(lambda x: (x.topk(k), x.t().topk(k, 0, largest=False)), x)


def assert_selects_as_a_stable_sort(x):
    """The CPU's own `topk` and `kthvalue` take any of equal elements."""
    length, ours, (ascending, descending) = x.shape[-1], x.to(DEVICE), both_ways(x)
    for k in (1, 7, length // 3, length - 1):
        assert_same(tuple(ours.topk(k)), tuple(t[:, :k] for t in descending), rtol=0, atol=0)
        assert_same(tuple(ours.kthvalue(k + 1)), tuple(t[:, k] for t in ascending), rtol=0, atol=0)


@pytest.mark.parametrize("length", [256, 257, 16384, 16385])
def test_selection_among_ties(length):
    """By a network, by radix in one group, and in several."""
    assert_selects_as_a_stable_sort(torch.stack([whole(length, limit=9), SPECIAL[torch.randint(10, (length,))]]))


@pytest.mark.parametrize("dtype", [torch.int8, torch.bfloat16, torch.int64], ids=str)
@pytest.mark.parametrize("length", [700, 17000])
def test_selection_by_every_digit(dtype, length):
    assert_selects_as_a_stable_sort(any_bits(2, length, dtype=dtype))


@pytest.mark.parametrize("length", [1 << 17, (1 << 17) + 1])
def test_selection_in_a_long_row_for_every_unit(length):
    check_exact(lambda x: tuple(x.median(1)), any_bits(PROPERTIES.multi_processor_count, length, dtype=torch.int8))


@pytest.mark.parametrize("copies", [1, 60, 1700])
def test_medians_with_nan(copies):
    x = torch.stack([SPECIAL, torch.arange(10.0), torch.full((10,), math.nan)]).repeat(1, copies)
    check_exact(
        lambda x: (x.median(1), x.nanmedian(1)[0], x[:2].nanmedian(1, keepdim=True), x.median(), x.nanmedian()), x
    )


@pytest.mark.parametrize("shape", [(400, 400), (40, 4000), (1, 160_000)], ids=str)
def test_a_median_makes_no_copy(shape):
    x = torch.randn(shape)
    assert working_bytes(lambda x: x.median(1), x) < x.nbytes / 10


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
