"""Run by test_ops.py, in a process whose device is the Metal back end on the stand-in."""

import ctypes
import itertools
import sys

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, ROOT, check, check_exact, whole
from support.blocks import TYPES, random_blocks
from support.gradients import with_gradients
from torch_metalops._gguf import ops

sys.path.append(str(ROOT / "examples"))
import vocoder

STAND_IN = ctypes.CDLL(None)


@pytest.fixture(autouse=True)
def nothing_leaks():
    assert torch.metalops.get_device_name() == "Metal stand-in"
    yield
    torch.metalops.synchronize()
    STAND_IN.stand_in_check_leaks(True)


def kernels_of(function):
    with torch.profiler.profile() as profiler:
        function()
    events = [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.PrivateUse1]
    assert all(event.time_range.elapsed_us() > 0 for event in events)
    return [event.name for event in events if "Memcpy" not in event.name]


def test_core_ops():
    def moves(x):
        moved = torch.cat([x, x.t().contiguous().t()]), F.pad(x, (3, 3), "reflect"), x.triu(), x.unfold(1, 4, 2).clone()
        return x.relu() + 1.5, x.half().float(), x.new_full((3,), 7), *moved

    check_exact(moves, torch.randn(33, 47))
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


def test_a_compiled_epilogue():
    def layer(x, weight):
        return F.linear(x, weight).relu() + 1

    x, weight = whole(24, 16, dtype=torch.float16), whole(24, 16, dtype=torch.float16)
    assert torch.compile(layer, backend="metalops")(x.to(DEVICE), weight.to(DEVICE)).cpu().equal(layer(x, weight))


def test_a_captured_graph():
    x, graph = torch.zeros(33, 47).to(DEVICE), torch.metalops.Graph()
    with torch.metalops.graph(graph):
        x += 1.5
    graph.replay()
    graph.replay()
    assert x.cpu().eq(3).all()


def launches_in(function):
    """Its result, and how many kernels Metal got for it, the back end's own copies among them."""
    before = STAND_IN.stand_in_dispatches()
    result = function()
    torch.metalops.synchronize()
    return result, STAND_IN.stand_in_dispatches() - before


@pytest.mark.parametrize("count", [1, 1000, 10 << 20])
def test_transfers_and_item_launch_no_kernel(count):
    x = torch.arange(count, dtype=torch.int32)
    ours, launches = launches_in(lambda: x.to(DEVICE))
    assert launches == 0
    assert launches_in(lambda: ours.cpu().equal(x)) == (True, 0)
    assert launches_in(lambda: ours[-1].item()) == (count - 1, 0)
    assert launches_in(lambda: ours.copy_(x.neg().pin_memory()).cpu().equal(-x)) == (True, 0)


def test_transfers_behind_pending_work():
    x = whole(1000)
    ours, other = x.to(DEVICE), x.to(DEVICE)
    launches_in(ours.neg)  # so that it is compiled
    assert launches_in(lambda: ours.neg().cpu().equal(-x)) == (True, 1)
    assert launches_in(lambda: ours.neg()[7].item()) == (-x[7], 1)

    def upload_while_paused(target):
        STAND_IN.stand_in_pause(True)
        negated = ours.neg()
        torch.metalops.Event().record()  # which submits it
        target.copy_(x + 1)  # a wait would never end
        STAND_IN.stand_in_pause(False)
        return negated.cpu().equal(-x) and target.cpu().equal(x + 1)

    assert launches_in(lambda: upload_while_paused(other)) == (True, 1)
    # Only an upload to memory that is in use is staged, and then copied by a kernel.
    assert launches_in(lambda: upload_while_paused(ours)) == (True, 2)


def test_only_what_a_kernel_calls_fma_is_fused():
    near_one = 1 + 2**-12  # whose square loses its last term, 2**-24, if it is rounded
    x, weight = torch.tensor([[1, near_one]]), torch.tensor([[-1 - 2**-11, near_one]])
    x, weight = x.to(DEVICE), weight.to(DEVICE)
    assert (x @ weight.t()).item() == 2**-24
    assert F.conv1d(x[None], weight[None]).item() == 2**-24
    assert F.conv3d(x.view(1, 1, 2, 1, 1).expand(1, 1, 2, 2, 2), weight.view(1, 1, 2, 1, 1)).cpu().eq(2**-24).all()
    assert torch.compile(lambda x, w: x[0, 1] * w[0, 1] + w[0, 0], backend="metalops")(x, weight).item() == 0


def test_the_demo():
    model, voice = vocoder.GriffinLim(size=64, hop=16, iterations=2), vocoder.synthesise(8000, 0.05)
    magnitude = model.magnitude(voice)
    theirs, ours = (vocoder.rebuild(model, magnitude, voice.shape[1], device)[0] for device in ("cpu", DEVICE))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-3)
    assert any("simdgroup" in name for name in kernels_of(lambda: model(magnitude.to(DEVICE), voice.shape[1])))


def test_a_training_step():
    def step(tokens, *parameters):
        table, projection, gain = parameters = [parameter.clone().requires_grad_() for parameter in parameters]
        x = F.embedding(tokens, table)
        heads = F.linear(F.rms_norm(x, [32], gain), projection).view(1, -1, 3, 2, 16).permute(2, 0, 3, 1, 4)
        x = x + F.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2).flatten(2)[0]
        loss = F.cross_entropy(F.linear(x, table), tokens.roll(-1))
        loss.backward()
        torch.optim.SGD(parameters, lr=0.5, fused=True).step()
        return loss.detach(), [parameter.detach() for parameter in parameters]

    inputs = torch.randint(40, (24,)), torch.randn(40, 32) / 4, torch.randn(96, 32) / 4, torch.rand(32)
    check(step, *inputs)
    ran = kernels_of(lambda: step(*(tensor.to(DEVICE) for tensor in inputs)))
    on_matrices = {name.split()[0] for name in ran if "simdgroup" in name}
    assert on_matrices == {"matmul", "attention/forward", "attention/backward"}


def test_a_packed_decode():
    """A prompt of 12 tokens, and then one more, through a layer of Q4_K and a head of Q8_0."""
    layer, head = random_blocks(TYPES.Q4_K, 96, 256), random_blocks(TYPES.Q8_0, 40, 32)

    def packed(x, weight, kind):
        return x @ weight[1].t() if x.is_cpu else ops.product(x, weight[0].to(DEVICE), kind)

    def decode(prompt, token):
        cache = packed(prompt, layer, TYPES.Q4_K)
        query, key, value = torch.cat([cache, packed(token, layer, TYPES.Q4_K)])[None, None].chunk(3, -1)
        return packed(F.scaled_dot_product_attention(query[:, :, -1:], key, value)[0, 0], head, TYPES.Q8_0)

    prompt, token = torch.randn(12, 256) / 16, torch.randn(1, 256) / 16
    torch.testing.assert_close(
        decode(prompt.to(DEVICE), token.to(DEVICE)).cpu(), decode(prompt, token), rtol=1e-4, atol=1e-4
    )
    ran = {name.split()[0] for name in kernels_of(lambda: decode(prompt.to(DEVICE), token.to(DEVICE)))}
    assert {"packed/tiled", "packed/vector", "attention/decode"} <= ran
