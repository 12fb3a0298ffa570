"""What the manifest's samples don't reach: kernel variants, heavy duplicates and bad indices."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch.nn.utils import rnn

from support import DEVICE, assert_same, check, check_exact, to_device, whole


@pytest.mark.parametrize("width", [1, 2, 4, 8, 16, 48, 50])
def test_rows_move_in_packs_of_every_size(width):
    index = torch.randperm(700)[:600]
    for offset in (0, 1, 4):

        def move(base, index, offset=offset):
            table = base[offset : offset + 700 * width].view(700, width)
            rows = table.index_select(0, index)
            table.index_copy_(0, index.flip(0), rows)
            return rows, base

        check_exact(move, torch.randint(256, (700 * width + 9,), dtype=torch.uint8), index)


def test_subscripts():
    def read(x, i, j, mask):
        return x[i, :, j], x[:, i[:, None], j], x[mask], x[..., mask[0, :4]], x[None, i.int(), 1:], x[[0, -1], 2]

    check_exact(read, torch.randn(5, 6, 4), torch.tensor([4, -5, 2]), torch.tensor([-1, 0, 3]), torch.rand(5, 6) < 0.5)


def test_assignment():
    def write(x, i, mask):
        x[i, :, 1] = 7
        x[:, i] = x[0, 0].clone()
        x[mask] = x[mask] * 2
        x[~mask] = -1
        x[i, i] += 3
        x[:, mask[0]] = 5
        x[i, :, i[2:]] = x[:3, :, 0].clone()
        return x

    check_exact(write, torch.randn(5, 6, 4), torch.tensor([4, -5, 2]), torch.rand(5, 6) < 0.5)


def test_filling_by_mask_does_not_wait():
    x = torch.randn(5, 6).to(DEVICE)
    mask, zero = x > 0, x.new_zeros(())
    before = torch.metalops.dispatch_count()
    x[mask] = zero
    assert torch.metalops.dispatch_count() == before + 1


def test_indices_on_the_cpu():
    x, i, mask = torch.randn(5, 6), torch.tensor([4, -5]), torch.rand(5, 6) < 0.5
    ours = x.to(DEVICE)
    assert_same((ours[i], ours[mask]), (x[i], x[mask]))
    ours[i] = x[i] = torch.tensor(2.0)
    assert_same(ours, x)
    with pytest.raises(RuntimeError, match="device"):
        ours.index_select(0, i)


def test_more_indices_than_a_kernel_takes():
    x, indices = torch.randn([3] * 6), [torch.randint(-3, 3, (20,)) for _ in range(6)]
    check_exact(lambda x, *indices: x[indices], x, *indices)
    indices[-1][0] = 3
    with pytest.raises(IndexError):
        x.to(DEVICE)[tuple(indices)].cpu()


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64, torch.int16, torch.int64], ids=str)
@pytest.mark.parametrize("count", [64, 65, 4096, 4097])
def test_every_duplicate_counts(dtype, count):
    """The counts lie on each side of one, two and three passes over sorted indices."""
    index, source = torch.randint(5, (count,)).square() // 4, whole(count, 3, dtype=dtype)
    want = torch.zeros(5, 3).index_add(0, index, source.float()).to(dtype)
    zeros, index, source = torch.zeros(5, 3, dtype=dtype, device=DEVICE), index.to(DEVICE), source.to(DEVICE)
    for got in (zeros.index_add(0, index, source), zeros.index_put((index,), source, accumulate=True)):
        assert_same(got, want, rtol=0, atol=0)


@pytest.mark.parametrize("columns", [31, 32, 35])
def test_sorted_sums_of_wide_rows(columns):
    index = torch.randint(30, (5000,)).pow(3) // 3000
    check_exact(lambda x, i, s: x.index_put((i,), s, True), whole(9, columns), index, whole(5000, columns))


@pytest.mark.parametrize("dtype", [torch.float32, torch.int32, torch.int16], ids=str)
@pytest.mark.parametrize(("size", "count"), [(1, 65535), (1, 65536), (100, 70001), (4096, 70001), (4097, 70001)])
def test_many_sums_in_a_small_table(dtype, size, count):
    """From 65536 points, a table of up to 4096 elements is summed in shared memory first."""
    index, source = torch.randint(size, (count,)), whole(count, dtype=dtype)
    check_exact(lambda x, i, s: x.scatter_add(0, i, s), whole(size, dtype=dtype), index, source)


def test_sums_in_shared_memory_leave_gaps_alone_and_report_bad_indices():
    index, source = torch.randint(9, (30000,)), whole(30000, 3)
    check_exact(lambda x, i, s: (x[:, ::2].index_add_(0, i, s), x.signbit()), -torch.zeros(9, 5), index, source)
    with pytest.raises(IndexError, match="index_add"):
        torch.zeros(8, 3, device=DEVICE).index_add_(0, index.to(DEVICE), source.to(DEVICE)).cpu()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64, torch.int8, torch.int64], ids=str)
@pytest.mark.parametrize("reduce", ["amax", "amin"])
def test_extremes_of_every_pair(dtype, reduce):
    if dtype.is_floating_point:
        values = torch.tensor([-math.inf, -2, -1e-30, 0, 1e-30, 3, math.inf, math.nan, -math.nan], dtype=dtype)
    else:
        values = torch.tensor([torch.iinfo(dtype).min, -2, 0, 3, torch.iinfo(dtype).max], dtype=dtype)
    table, first, second = torch.cartesian_prod(values, values, values).t().contiguous()
    index = torch.arange(len(table)).repeat(2)
    check_exact(lambda x, i, s: x.scatter_reduce(0, i, s, reduce), table, index, torch.cat([first, second]))


@pytest.mark.parametrize("size", [16 * 4000, 16 * 4000 + 1])
def test_half_sums_do_not_stall(size):
    """In float16, 2048 + 1 is 2048. The smaller table is widened, and the larger one is not."""
    index, ones = torch.zeros(4000, dtype=torch.int64, device=DEVICE), torch.ones(4000).half().to(DEVICE)
    assert ones.new_zeros(size).index_add_(0, index, ones)[:2].tolist() == [4000, 0]


def test_int64_sums_carry():
    source = torch.randint(-(2**50), 2**50, (3000,))
    check_exact(
        lambda x, i, s: x.scatter_add(0, i, s), torch.tensor([2**32 - 1, -1, 0]), torch.randint(3, (3000,)), source
    )


def test_a_run_longer_than_any_loop():
    index, source = torch.zeros(100_000, dtype=torch.int64), torch.randn(100_000)
    check_exact(lambda x, i, s: x.scatter_reduce(0, i, s, "amax"), torch.zeros(2), index, source)


@pytest.mark.parametrize("reduce", ["sum", "mean", "prod", "amax", "amin"])
@pytest.mark.parametrize("include_self", [True, False])
def test_reductions(reduce, include_self):
    index = torch.randint(6, (15, 1)).expand(15, 4)
    for dtype in (torch.float32, torch.int64):
        x, source = whole(7, 4, dtype=dtype), whole(15, 4, dtype=dtype)
        if dtype.is_floating_point:
            source[3, 1] = torch.nan
        check(
            lambda x, i, s: x.scatter_reduce(0, i[:, :1].expand(15, 4), s, reduce, include_self=include_self),
            x,
            index,
            source,
        )


BAD_INDEX = {
    "index": lambda x, i: x[i],
    "index_put": lambda x, i: x.index_put_((i,), x.new_ones(())),
    "index_put accumulating": lambda x, i: x.index_put_((i,), x.new_ones(()), True),
    "index_select": lambda x, i: x.index_select(0, i),
    "index_add": lambda x, i: x.index_add_(0, i, x.new_ones(2)),
    "index_copy": lambda x, i: x.index_copy_(0, i, x.new_ones(2)),
    "index_fill": lambda x, i: x.index_fill_(0, i, 1),
    "index_reduce": lambda x, i: x.index_reduce_(0, i, x.new_ones(2), "amax"),
    "gather": lambda x, i: x.gather(0, i),
    "scatter": lambda x, i: x.scatter_(0, i, 1),
    "scatter_add": lambda x, i: x.scatter_add_(0, i, x.new_ones(2)),
    "scatter_reduce": lambda x, i: x.scatter_reduce_(0, i, x.new_ones(2), "amax"),
    "take": lambda x, i: x.take(i),
    "put": lambda x, i: x.put_(i, x.new_ones(2)),
    "embedding": lambda x, i: F.embedding(i, x[:, None]),
}


@pytest.mark.filterwarnings("ignore:index_reduce")
@pytest.mark.parametrize("name", BAD_INDEX)
def test_bad_index(name):
    """It raises the CPU's type of error, naming the op, touches nothing, and leaves the device usable."""
    for bad in (4, -5, 2**32, 2**31 + 1, -(2**32) + 1, -(2**63)):
        with pytest.raises((IndexError, RuntimeError)) as expected:
            BAD_INDEX[name](torch.zeros(4), torch.tensor([4, 4]))
        base = torch.zeros(20, device=DEVICE)
        with pytest.raises(expected.type, match=f"^{name.split()[0]}: "):
            BAD_INDEX[name](base[8:12], torch.tensor([bad, bad], device=DEVICE))
            torch.metalops.synchronize()
        assert base.tolist() == [0] * 20


@pytest.mark.parametrize("name", ["index_select", "index_add", "gather", "scatter", "embedding"])
def test_negative_index_where_it_does_not_wrap(name):
    with pytest.raises((IndexError, RuntimeError), match=name):
        BAD_INDEX[name](torch.zeros(4, device=DEVICE), torch.tensor([0, -1], device=DEVICE)).cpu()


def test_bad_index_in_embedding_gradient_and_renorm():
    index, ones = torch.tensor([0, 4], device=DEVICE), torch.ones(2, 3, device=DEVICE)
    with pytest.raises(IndexError, match="embedding_dense_backward"):
        torch.ops.aten.embedding_dense_backward(ones, index, 4, -1, False).cpu()
    with pytest.raises(IndexError, match="embedding_renorm"):
        torch.embedding_renorm_(ones, index, 1.0, 2.0).cpu()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize(("padding", "by_frequency"), [(-1, False), (2, True)])
def test_embedding_gradient(dtype, padding, by_frequency):
    def gradient(grad, index):
        return torch.ops.aten.embedding_dense_backward(grad, index, 9, padding, by_frequency)

    check(gradient, whole(4, 50, 16, dtype=dtype), torch.randint(8, (4, 50)))


@pytest.mark.parametrize("norm_type", [1.0, 2.0])
def test_embedding_max_norm(norm_type):
    def look_up(table, index):
        return F.embedding(index, table, max_norm=2.0, norm_type=norm_type), table

    check(look_up, torch.randn(9, 5), torch.tensor([[1, 7, 1], [0, 2, 3]]))


def test_packed_sequences():
    def round_trip(x):
        packed = rnn.pack_padded_sequence(x, torch.tensor([2, 5, 3]), batch_first=True, enforce_sorted=False)
        padded, _ = rnn.pad_packed_sequence(packed, batch_first=True)
        return packed.data, padded, torch.autograd.grad(padded.square().sum(), x)

    check(round_trip, torch.randn(3, 5, 4, requires_grad=True))


def test_double_backward():
    def twice(x, index):
        picked = x[index] * F.embedding(index, x) * x.gather(0, index[:, None].expand(-1, 3))
        (grad,) = torch.autograd.grad(picked.sum(), x, create_graph=True)
        return torch.autograd.grad(grad.square().sum(), x)

    check_exact(twice, whole(4, 3).requires_grad_(), torch.tensor([0, 3, 3, 1]))


def test_large_masks_and_repeats():
    check_exact(lambda x: (x.nonzero(), x.masked_select(x > 1)), whole(3, 70, 501))
    check_exact(
        lambda x, n: (x.repeat_interleave(n, 0), x.repeat_interleave(3, 1)), whole(900, 2), torch.randint(4, (900,))
    )


@pytest.mark.parametrize("length", [15, 4096, 4097, 3 * 4096 + 17])
@pytest.mark.parametrize("share", [0.01, 1])
def test_masks_of_one_tile_and_of_many(length, share):
    def choose(x, mask):
        return mask.nonzero(), mask[1:].nonzero(), mask.nonzero_static(size=length // 2), x.masked_select(mask)

    check_exact(choose, torch.randn(length), torch.rand(length) < share)


def test_assert_async():
    torch._assert_async(torch.ones(1, device=DEVICE), "fine")
    torch.metalops.synchronize()
    with pytest.raises(RuntimeError, match="not fine"):
        torch._assert_async(torch.zeros((), device=DEVICE), "not fine")
        torch.metalops.synchronize()
    with pytest.raises(RuntimeError, match="ambiguous"):
        torch._assert_async(torch.ones(2, device=DEVICE))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("options", [{}, {"padding_idx": 2, "include_last_offset": True}])
def test_embedding_bag(mode, options):
    def pooled(table, index, offsets, weights):
        inputs = (table, weights) if mode == "sum" else (table,)
        bags = F.embedding_bag(
            index, table, offsets, mode=mode, per_sample_weights=weights if mode == "sum" else None, **options
        )
        return bags, torch.autograd.grad(bags.square().sum(), inputs)

    index, offsets = torch.tensor([1, 2, 4, 1, 2, 0, 5, 5, 3]), torch.tensor([0, 4, 4, 5, 9])
    check(pooled, torch.randn(7, 4, requires_grad=True), index, offsets, torch.randn(9, requires_grad=True))


@pytest.mark.parametrize(("index", "offsets"), [([0, 7], [0]), ([0, -1], [0]), ([0, 1], [1]), ([0, 1], [0, 3])])
def test_embedding_bag_refuses(index, offsets):
    with pytest.raises(RuntimeError, match="embedding_bag"):
        F.embedding_bag(*to_device((torch.tensor(index), torch.ones(7, 4), torch.tensor(offsets)))).cpu()


@pytest.mark.parametrize(
    ("index", "mode", "weights"),
    [
        (torch.tensor([0.0, 1.0]), 0, None),
        (torch.tensor([0, 1]), 0, torch.ones(2, dtype=torch.float64)),
        (torch.tensor([0, 1]), 0, torch.ones(1)),
        (torch.tensor([0, 1]), 1, torch.ones(2)),
    ],
)
@pytest.mark.parametrize("device", ["cpu", DEVICE])
def test_embedding_bag_refuses_operands_that_differ(device, index, mode, weights):
    table, offsets = torch.ones(7, 4, device=device), torch.tensor([0.0], device=device).to(index.dtype)
    weights = None if weights is None else weights.to(device)
    with pytest.raises(RuntimeError, match=r"indices|per_sample_weights"):
        torch.embedding_bag(table, index.to(device), offsets, mode=mode, per_sample_weights=weights)


def test_histc():
    check_exact(lambda x: (x.histc(7), x.histc(5, -1, 2), x[:0].histc(3), x[:1].histc(3)), whole(500, limit=40) / 8)
    experts = torch.randint(8, (99,), dtype=torch.int32)
    assert_same(experts.to(DEVICE).histc(8, 0, 7), experts.bincount(minlength=8).int())


def test_histograms_of_many_values():
    values, weights = torch.randint(300, (70001,)), whole(70001)
    check_exact(lambda x, w: (x.bincount(), x.bincount(w, 5000), (x / 4).histc(16, 3, 67)), values, weights)


def test_histc_of_values_that_are_not_finite():
    x = torch.tensor([1, math.nan, math.inf, 2, -math.inf])
    check_exact(lambda x: x.histc(2, 0, 4), x)
    with pytest.raises(RuntimeError, match="not finite"):
        x.to(DEVICE).histc(2).cpu()


def test_histogramdd_between_edges():
    edges = torch.tensor([-4.0, -1, 0, 3]), torch.tensor([-2.0, 1, 4])
    check_exact(lambda x, *edges: torch.histogramdd(x, edges), whole(50, 2), *edges)


@pytest.mark.parametrize("limits", [None, [-1, 1, 0, 0]])
def test_histogramdd(limits):
    check(
        lambda x, w: torch.histogramdd(x, [3, 2], range=limits, weight=w, density=True),
        torch.randn(50, 2),
        torch.rand(50),
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("masked_fill_", lambda x: x.masked_fill_(torch.eye(3, 4, dtype=torch.bool, device=x.device), 9)),
        ("index_fill_", lambda x: x.index_fill_(1, torch.tensor([1], device=x.device), 9)),
        ("index_put_", lambda x: x.index_put_((torch.tensor([1], device=x.device),), x.new_ones(4))),
    ],
)
def test_writes_to_an_expanded_tensor_warn(name, write):
    def run(row):
        with pytest.warns(UserWarning, match=f"{name} on expanded tensors"):
            write(row.expand(3, 4))
        return row

    check_exact(run, torch.arange(4.0))
