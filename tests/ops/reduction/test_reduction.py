"""Each variant of the reduce launcher, and what the manifest's samples leave out."""

import math

import pytest
import torch

from support import DEVICE, check, check_exact, whole, working_bytes

# Rows on each side of: a pack, a team that spans subgroups, a whole group, and splitting into parts.
LENGTHS = [1, 7, 8, 9, 64, 515, 4096, 32768, 32772, 70001]


@pytest.mark.parametrize("length", LENGTHS)
def test_sum_along_rows(length):
    check_exact(lambda x: (x.sum(1), x.sum(), x[1:, 1:].sum(1)), whole(3, length))


@pytest.mark.parametrize("columns", [2, 7, 8, 131, 1024])
@pytest.mark.parametrize("rows", [2, 33, 256, 257, 5000])
def test_sum_across_rows(rows, columns):
    check_exact(lambda x: x.sum(0), whole(rows, columns))


def test_many_short_reductions():
    check_exact(lambda x: (x.sum(1), x.view(12, -1).sum(0)), whole(70001, 12))


@pytest.mark.parametrize("dims", [(0, 2), (1,), (1, 3), (0, 2, 3)])
def test_sum_over_several_dims(dims):
    check_exact(lambda x: (x.sum(dims), x.permute(2, 0, 3, 1)[::2].sum(dims, True)), whole(30, 4, 50, 12))


def test_sum_of_expanded():
    check_exact(lambda x: [x.expand(5, 3).sum(dim) for dim in (0, 1)], whole(3))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bool, torch.int64])
def test_parts_keep_the_compute_type(dtype):
    x = whole(4100, 17, dtype=dtype) * (2**40 + 1 if dtype == torch.int64 else True)
    check_exact(lambda x: (x.sum(0), x.sum()), x)


def test_dtype_converts_before_summing():
    check_exact(lambda x: (x.sum(dtype=torch.int32), x.sum(dtype=torch.bool)), torch.tensor([0.75, 1.5, -2.25]))


def test_long_sum_is_accurate_and_repeatable():
    x = torch.rand(3_000_000)
    check(torch.sum, x)
    assert len({x.to(DEVICE).sum().item() for _ in range(3)}) == 1


@pytest.mark.parametrize("shape", [(9, 37), (2, 40001), (3000, 12)])
def test_first_extreme_wins_and_nan_beats_all(shape):
    x = whole(*shape, limit=50)
    x[0] = -math.inf
    check_exact(lambda x: (x.max(1), x.min(0), x.argmax(), x.t().argmax()), x)
    x[1, 5] = x[1, -1] = x[-1, 5] = math.nan
    check_exact(lambda x: (x.max(1), x.min(0), x.argmax(), x.amax(1), x.aminmax(dim=0)), x)


@pytest.mark.parametrize("shape", [(2, 40001), (3000, 12)])
def test_variance_far_from_zero(shape):
    dim = shape.index(max(shape))
    check(lambda x: torch.var_mean(x, dim), torch.randn(shape) + 100)
    check_exact(lambda x: x.var(dim), torch.full(shape, 1e30))


@pytest.mark.parametrize("p", [0, 1, 2, 3, -1.5, math.inf, -math.inf])
def test_norms(p):
    x = torch.tensor([[0, 2, -3], [1, math.nan, 2], [-math.inf, 1, 0.5], [0.25, -4, 7]])
    check(lambda x: torch.linalg.vector_norm(x, p, 1), x)


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
def test_empty_and_zero_dim():
    ops = (torch.sum, torch.prod, torch.mean, torch.all, torch.any, torch.var_mean, torch.count_nonzero)
    check_exact(lambda x: [op(x, dim) for op in ops for dim in (0, 1)], torch.empty(3, 0))
    check_exact(lambda x: [op(x, 0) for op in (*ops, torch.max, torch.argmin, torch.amax)], torch.tensor(2.5))


def test_all_of_no_dims_reduces_none():
    check_exact(lambda x: x.all(()), whole(3, 2))


@pytest.mark.parametrize("p", [0, 1, 2, math.inf])
def test_cdist_gradient(p):
    x = torch.randn(5, 3, requires_grad=True)
    check(lambda x: torch.autograd.grad(torch.cdist(x, x[:4], p).sum(), x), x)


def test_cdist_holds_no_differences():
    x = torch.randn(100, 64).to(DEVICE)
    assert working_bytes(lambda: torch.cdist(x, x, 1)) < 2 * 100 * 100 * 4


def test_pdist_gradient():
    check(lambda x: torch.autograd.grad(torch.pdist(x).cos().sum(), x), torch.randn(5, 3, requires_grad=True))


def test_hash_tensor():
    """Any float is hashed as the bits of its float64."""
    for x in (torch.randint(-9, 9, (5, 37)), torch.randn(5, 37)):
        check_exact(lambda x: torch.hash_tensor(x, [1]).view(torch.int64), x)
