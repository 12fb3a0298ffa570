"""With deterministic algorithms, an op repeats its bits or raises an error that names it."""

import contextlib

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, ROOT, assert_same, check_exact
from support.libraries import library_op


@contextlib.contextmanager
def deterministic(warn_only=False):
    torch.use_deterministic_algorithms(True, warn_only=warn_only)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def test_only_the_kernels_tested_here_use_atomics():
    users = {
        file.stem
        for file in (ROOT / "shaders").rglob("*.slang")
        if "atomicAdd" in file.read_text() or "Atomic<" in file.read_text()
    }
    counters = {"radix_pass", "select"}  # their sums are of integers, and so the same in any order
    assert users - counters == {"atomic", "indexed", "grid_sample_backward", "roi_align"}


@pytest.mark.parametrize("warn_only", [False, True])
def test_sums_by_index_take_one_order(warn_only):
    """That of index_put, which always sorts. Atomics would add in another."""
    index, source = torch.randint(3, (3000,)).to(DEVICE), torch.randn(3000).to(DEVICE)
    zeros = source.new_zeros(3)
    with deterministic(warn_only):
        sums = [
            zeros.index_add(0, index, source),
            zeros.scatter_add(0, index, source),
            zeros.scatter_reduce(0, index, source, "sum"),
            zeros.put(index, source, accumulate=True),
            index.bincount(source),
        ]
    assert_same(sums, [zeros.index_put((index,), source, True)] * len(sums), rtol=0, atol=0)


def test_the_last_of_duplicate_indices_wins():
    def writes(index, source):
        with deterministic():
            zeros = source.new_zeros(3)
            return (
                zeros.scatter(0, index, source),
                zeros.index_copy(0, index, source),
                zeros.index_put((index,), source),
            )

    index, source = torch.randint(3, (3000,)), torch.randn(3000)
    check_exact(writes, index, source)
    with deterministic():
        unpooled = torch.ops.aten.max_unpool2d(*(t.view(1, 1, -1).to(DEVICE) for t in (source, index)), [1, 3])
    assert_same(unpooled.flatten(), writes(index, source)[0], rtol=0, atol=0)


def test_grid_sample_names_itself():
    image, grid = (torch.randn(1, 2, 3, 2).to(DEVICE).requires_grad_() for _ in range(2))
    with deterministic():
        F.grid_sample(image.detach(), grid, align_corners=False).sum().backward()
        with pytest.raises(RuntimeError, match="grid_sampler_2d_backward does not have a deterministic"):
            F.grid_sample(image, grid, align_corners=False).sum().backward()
    with deterministic(warn_only=True), pytest.warns(UserWarning, match="grid_sampler_2d_backward does not have"):
        F.grid_sample(image, grid, align_corners=False).sum().backward()


def test_roi_align_names_itself():
    grad, rois = torch.ones(1, 1, 1, 1, device=DEVICE), torch.zeros(1, 5, device=DEVICE)
    with deterministic(), pytest.raises(RuntimeError, match="roi_align_backward does not have a deterministic"):
        library_op("torchvision::_roi_align_backward")(grad, rois, 1.0, 1, 1, 1, 1, 2, 2, 1, False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64], ids=str)
def test_new_memory_is_filled(dtype):
    def fresh(x):
        with deterministic():
            return x.new_empty(5), x.new_empty_strided((2, 3), (1, 4)), x.clone().resize_(9)

    check_exact(fresh, torch.arange(4).to(dtype))
