"""Run by test_ops.py, in a process whose device is the Metal back end on the stand-in."""

import ctypes
import itertools

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact, whole
from support.gradients import with_gradients


@pytest.fixture(autouse=True)
def nothing_leaks():
    assert torch.metalops.get_device_name() == "Metal stand-in"
    yield
    torch.metalops.synchronize()
    ctypes.CDLL(None).stand_in_check_leaks(True)


def kernels_of(function):
    with torch.profiler.profile() as profiler:
        function()
    events = [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.PrivateUse1]
    assert all(event.time_range.elapsed_us() > 0 for event in events)
    return [event.name for event in events if "Memcpy" not in event.name]


def test_core_ops():
    def ops(x):
        moved = torch.cat([x, x.t().contiguous().t()]), F.pad(x, (3, 3), "reflect"), x.triu(), x.unfold(1, 4, 2).clone()
        return x.relu() + 1.5, x.half().float(), x.new_full((3,), 7), *moved

    check_exact(ops, torch.randn(33, 47))
    check_exact(lambda x: x[1:].clone(), whole(7, dtype=torch.int8))
    check(lambda x: (x.exp(), F.gelu(x), x.sin()), torch.randn(100) * 10)


def test_reductions_and_sorting():
    check_exact(lambda x: (x.sum(), x.sum(0), x.argmax(1), x.cumsum(1), x.sort(stable=True)), whole(37, 300))
    check(lambda x: (x.softmax(1), F.layer_norm(x, [300])), torch.randn(37, 300))


PRODUCTS = [(torch.float32, 72, flips) for flips in itertools.product([False, True], repeat=2)]
PRODUCTS += [(torch.float16, 72, (False, False)), (torch.bfloat16, 47, (True, True))]


@pytest.mark.parametrize(("dtype", "k", "flips"), PRODUCTS, ids=str)
def test_matmul_multiplies_8x8_fragments(dtype, k, flips):
    def product(a, b):
        return torch.mm(*(t.t() if flip else t for t, flip in zip((a, b), flips, strict=True)))

    a, b = (whole(*(s[::-1] if flip else s), dtype=dtype) for s, flip in zip([(40, k), (k, 56)], flips, strict=True))
    check_exact(product, a, b)
    (name,) = kernels_of(lambda: product(a.to(DEVICE), b.to(DEVICE)))
    assert "FragmentK=8" in name and "TileM=32" in name


def test_matmul_in_large_tiles_and_with_k_split():
    a, b = whole(500, 24), whole(24, 500)
    check_exact(torch.mm, a, b)
    assert "TileM=64" in kernels_of(lambda: a.to(DEVICE) @ b.to(DEVICE))[0]
    check_exact(torch.mm, whole(8, 16400), whole(16400, 8))


def test_convolutions_and_attention():
    check_exact(lambda x, w: F.conv_transpose1d(x, w, stride=2), whole(1, 16, 40), whole(16, 24, 4))
    check(lambda q: F.scaled_dot_product_attention(q, q, q, is_causal=True), torch.randn(1, 2, 40, 32))


def test_gradients_that_add_atomically():
    check_exact(with_gradients(lambda x, i: x.index_select(0, i)), whole(5, 3), torch.tensor([4, 0, 4]))


def test_a_bad_index_is_raised():
    with pytest.raises(IndexError):
        torch.ones(5, 3).to(DEVICE).index_select(0, torch.tensor([5, 0, 1]).to(DEVICE)).cpu()


def test_a_compiled_graph():
    def graph(x):
        return ((x * 2 + 1).tanh() * x).sum(1)

    x, compiled = torch.randn(9, 300), torch.compile(graph, backend="metalops")
    torch.testing.assert_close(compiled(x.to(DEVICE)).cpu(), graph(x))
    assert kernels_of(lambda: compiled(x.to(DEVICE))) == ["compiled fused_add_mul_sum_tanh Aligned"]


def test_a_captured_graph():
    x, graph = torch.zeros(33, 47).to(DEVICE), torch.metalops.Graph()
    with torch.metalops.graph(graph):
        x += 1.5
    graph.replay()
    graph.replay()
    assert x.cpu().eq(3).all()
