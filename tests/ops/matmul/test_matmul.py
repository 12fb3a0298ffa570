"""Each tier of the matrix product. Whole numbers make the sums exact, so one wrong term shows."""

import itertools

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, GPU_TILES, check, check_exact, whole

HALVES_AND_SINGLE = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)


def assert_exact_product(m, n, k, dtype, transposed=(False, False), batch=()):
    a, b, bias = whole(*batch, m, k), whole(*batch, k, n), whole(n)
    x, y = (
        t.mT.contiguous().to(DEVICE, dtype).mT if flip else t.to(DEVICE, dtype)
        for t, flip in zip((a, b), transposed, strict=True)
    )
    got = (torch.baddbmm if batch else torch.addmm)(bias.to(DEVICE, dtype), x, y)
    torch.testing.assert_close(got.cpu(), (a @ b + bias).to(dtype), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
@pytest.mark.parametrize("transposed", list(itertools.product([False, True], repeat=2)), ids=str)
@pytest.mark.parametrize(
    "sizes", [(40, 72, 56), (33, 65, 47), (1, 72, 56), (4, 65, 47), (5, 65, 47), (65, 3, 47)], ids=str
)
def test_orientations_and_alignments(sizes, transposed, dtype):
    assert_exact_product(*sizes, dtype, transposed)


@pytest.mark.parametrize(("first", "columns"), [(0, 72), (4, 72), (0, 68), (2, 72), (8, 66)])
def test_packed_stores_keep_to_the_output(first, columns):
    def product(wide, bias, a, b):
        torch.addmm(bias[1:], a, b, out=wide[:, first : first + columns])
        return wide

    check_exact(product, *(whole(*shape).half() for shape in [(40, 96), (columns + 1,), (40, 56), (56, columns)]))


@HALVES_AND_SINGLE
def test_large_tiles(dtype):
    assert_exact_product(264, 392, 72, dtype, (False, True))


@pytest.mark.parametrize(
    "sizes", [(1, 1, 300_001), (2, 40, 40_000), (9, 9, 16_384), (9, 9, 16_385), (1, 9, 2049)], ids=str
)
def test_long_sums_are_split(sizes):
    assert_exact_product(*sizes, torch.float32, (False, True))


@pytest.mark.parametrize("transposed", [(False, False), (False, True)], ids=str)
def test_one_row_against_a_wide_matrix(transposed):
    assert_exact_product(1, 9001, 40, torch.float32, transposed)


@GPU_TILES
@HALVES_AND_SINGLE
@pytest.mark.parametrize("transposed", list(itertools.product([False, True], repeat=2)), ids=str)
def test_every_tiling_that_a_gpu_picks(transposed, dtype):
    for sizes in [
        (2048, 4096, 128),
        (2049, 2051, 67),
        (32, 40_000, 96),
        (40_000, 32, 96),
        (64, 40_000, 96),
        (192, 256, 8200),
    ]:
        assert_exact_product(*sizes, dtype, transposed)


def test_batches_broadcast_without_a_copy():
    assert_exact_product(33, 65, 47, torch.float32, batch=(3,))
    a, b = torch.ones(4, 64, 64, device=DEVICE), torch.ones(64, 64, device=DEVICE)
    before = torch.metalops.dispatch_count()
    torch.bmm(a.mT, b.t().expand(4, 64, 64))
    assert torch.metalops.dispatch_count() - before == 1


def test_what_lies_past_an_edge_never_reaches_a_sum():
    def product(a, b):
        return a[:, :19] @ b[:19, :37], a[:1, :19] @ b[:19, :37]

    a, b = torch.full((2, 40, 40), torch.nan)
    a[:, :19], b[:19, :37] = whole(40, 19), whole(19, 37)
    check_exact(product, a, b)


def test_beta_zero_ignores_nan():
    check_exact(lambda c, a: torch.addmm(c, a, a, beta=0), torch.full((33, 33), torch.nan), whole(33, 33))


def test_half_types_accumulate_in_float32():
    ones = torch.ones(8, 8192, dtype=torch.bfloat16, device=DEVICE)
    assert (ones @ ones.t()).cpu().eq(8192).all()


def test_float32_keeps_its_precision():
    a = 1 + torch.rand(256, 64) * 2**-12
    check(lambda x: x @ torch.eye(64).to(x).repeat(1, 4), a, rtol=0, atol=0)


def test_composites():
    check(
        lambda x, w, b: (F.linear(x, w, b), w.mv(x[0, 0]), torch.einsum("bik,jk->bji", x, w)),
        whole(2, 33, 47),
        whole(65, 47),
        whole(65),
    )


@pytest.mark.parametrize(("product", "batch"), [(torch.mm, ()), (torch.bmm, (2,))])
def test_float32_results_of_half_operands(product, batch):
    """The sums are past float16's range."""
    a, b = whole(*batch, 5, 19, limit=300), whole(*batch, 19, 7, limit=300)
    halves, want = [t.to(DEVICE, torch.float16) for t in (a, b)], a @ b
    got = product(*halves, out_dtype=torch.float32)
    added = (torch.baddbmm if batch else torch.addmm)(got, *halves, out_dtype=torch.float32, beta=-1, alpha=3)
    torch.testing.assert_close((got.cpu(), added.cpu()), (want, 2 * want), rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="out_dtype must be"):
        product(*halves, out_dtype=torch.bfloat16)
