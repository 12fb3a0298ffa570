"""Scans of lines of one part and of many."""

import math

import pytest
import torch

from support import check, check_exact, whole


@pytest.mark.parametrize(
    "shape", [(300, 8, 1), (3, 9, 1), (2, 2048, 1), (2, 2049, 1), (2, 64, 33), (2, 65, 33), (1, 4200, 32), (2, 999, 3)]
)
def test_parts(shape):
    check_exact(lambda x: (x.cumsum(1), x.clone().cumsum_(1)), whole(*shape))
    check_exact(lambda x: x.cummax(1), whole(*shape, limit=500))


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.float32], ids=str)
@pytest.mark.parametrize("length", [24, 70, 300, 4099])
def test_runs_that_are_aligned_and_not(dtype, length):
    check_exact(lambda x: (x.cumsum(1), x[1:].cumsum(1), x.cummin(1)), whole(9, length, dtype=dtype, limit=1))


def test_three_levels_of_parts():
    check_exact(lambda x: x.cumsum(0), torch.rand(2048 * 2048 + 5) < 0.5)


def test_halves_accumulate_in_float():
    check_exact(lambda x: x.cumsum(0), torch.ones(5000).half())


def test_special_values():
    x = torch.tensor([-math.inf, -math.inf, 1, 1, 0, math.inf, 2, math.inf, 3, math.nan, 4, math.nan, 5])
    check(lambda x: (x.cummax(0), x.cummin(0), x.logcumsumexp(0), x[2:].cumsum(0), x[2:].cumprod(0)), x)


def test_empty_and_zero_dim():
    for x in (torch.empty(3, 0), torch.tensor(2.0)):
        check_exact(lambda x: (x.cumsum(-1), x.cummax(0), x.logcumsumexp(0)), x)
