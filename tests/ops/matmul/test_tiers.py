"""Every tiling of every tier, on any device. Subgroup matrices that the device lacks are emulated."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check_exact, whole
from torch_metalops import _C

SHADERS = {"plain": "registers", "integers": "cooperative"}
TILINGS = [
    pytest.param((tier, number), id=f"{tier}-{'x'.join(map(str, tile))}")
    for tier, tiles in _C.testing.matmul_tiers()
    for number, tile in enumerate(tiles or [()])
]


@pytest.fixture
def tier(request):
    """Gives a function that says whether the last kernel was of the forced tier and tile."""
    name, number = request.param
    if not _C.testing.force_matmul_tier(name, number):
        _C.testing.force_matmul_tier("", 0)
        pytest.skip("this tiling needs more shared memory than the device has, matrices of int8, or subgroups of 32")
    tiles = dict(_C.testing.matmul_tiers())[name]
    words = {f"TileM={tiles[number][0]}", f"TileN={tiles[number][1]}"} if tiles else set()
    files = {f"gemm/{SHADERS.get(name, name)}", "emulated_fragments"}
    yield name, lambda: words <= (found := set(_C.testing.last_kernel().split())) and bool(files & found)
    _C.testing.force_matmul_tier("", 0)


@pytest.mark.parametrize("tier", TILINGS, indirect=True)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_of_several_tiles_with_ragged_edges(tier, transposed):
    name, was_used = tier
    dtype, depth = torch.int8 if name == "integers" else torch.half, 29 if name == "tiny" else 77
    a, b = whole(3 if name == "thin" else 137, depth, dtype=dtype), whole(depth, 269, dtype=dtype)
    x = a.to(DEVICE) if name in ("thin", "tiny") or not transposed else a.t().contiguous().to(DEVICE).t()
    y = b.t().contiguous().to(DEVICE).t() if transposed else b.to(DEVICE)
    product = torch._int_mm(x, y) if name == "integers" else x @ y
    assert was_used()
    torch.testing.assert_close(product.cpu(), (a.float() @ b.float()).to(product.dtype), rtol=0, atol=0)


@pytest.mark.parametrize("batches, side, depth", [(256, 8, 32), (255, 8, 32), (256, 9, 3), (256, 3, 33), (999, 3, 3)])
def test_many_small_products(batches, side, depth):
    check_exact(torch.baddbmm, whole(side), whole(batches, side, depth), whole(batches, depth, side))
    assert ("gemm/tiny" in _C.testing.last_kernel()) == (batches >= 256 and side <= 8 and depth <= 32)


@pytest.mark.parametrize("tier", [t for t in TILINGS if not t.id.startswith(("tiny", "integers"))], indirect=True)
def test_a_convolution(tier):
    name, was_used = tier
    images, filters = whole(2, 9, 2 if name == "thin" else 11, 13).bfloat16(), whole(10, 9, 2, 3).bfloat16()
    if name == "thin":  # its rows are the output's positions
        images = images[:1, :, :, :5].contiguous(memory_format=torch.channels_last)
    F.conv2d(images.to(DEVICE), filters.to(DEVICE))
    assert was_used()
    check_exact(F.conv2d, images, filters)
