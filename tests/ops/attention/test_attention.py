"""Fused attention, against the CPU's plain formula in float64."""

import contextlib
import copy
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves

from support import DEVICE, assert_same, check
from support.attention import assert_near, compare, inputs, is_fused
from support.gradients import with_gradients
from torch_metalops._cli.selftest.samples import lay_out


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(
    ("queries", "keys"), [(1, 1), (1, 77), (8, 5), (9, 64), (64, 65), (130, 130), (150, 70), (20, 200)]
)
def test_lengths(queries, keys, causal):
    compare(inputs(queries, keys), is_causal=causal)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("queries", "causal"), [(2, False), (70, False), (140, True)])
def test_half_types(dtype, queries, causal):
    compare(inputs(queries, 140, dtype=dtype), is_causal=causal)


@pytest.mark.parametrize("scale", [-0.3, 0.0, 1e-30, 3.0])
def test_any_scale(scale):
    compare(inputs(70, 140), scale=scale)


@pytest.mark.parametrize("queries", [3, 70])
@pytest.mark.parametrize(
    ("size", "value_size", "dtype"),
    [
        (1, 1, torch.float32),
        (7, 33, torch.float32),
        (24, 8, torch.float32),
        (65, 50, torch.float16),
        (256, 136, torch.float16),
    ],
)
def test_head_sizes(size, value_size, dtype, queries):
    compare(inputs(queries, 67, size, value_size, batch=(1,), dtype=dtype), scale=0.11)


@pytest.mark.parametrize("keys", [1024, 1025, 3000])
def test_long_caches_are_split(keys):
    compare(inputs(1, keys, heads=(2, 1), batch=(1,)), backward=False)
    compare(inputs(2, keys, heads=(1, 1), batch=(1,)), torch.arange(keys) > torch.tensor([[700], [keys]]))


@pytest.mark.parametrize("queries", [2, 70])
def test_grouped_queries(queries):
    compare(inputs(queries, 70, heads=(6, 2)), enable_gqa=True, is_causal=True)


@pytest.mark.parametrize("batch", [(), (2, 3)])
def test_other_ranks(batch):
    compare(inputs(11, 13, batch=batch), torch.randn(*batch[1:], 1, 11, 13))
    compare([t[0] for t in inputs(11, 13, batch=())])


@pytest.mark.parametrize(("queries", "dtype"), [(3, torch.float32), (70, torch.float32), (70, torch.bfloat16)])
def test_masks(queries, dtype):
    tensors = inputs(queries, 75, dtype=dtype)
    for shape in (queries, 75), (2, 1, 1, 75), (1, 2, queries, 1), (2, 2, queries, 75):
        compare(tensors, torch.rand(shape) < 0.6)
    compare(tensors, torch.randn(75, queries).to(dtype).T * 9)


def test_float32_mask_beside_half_inputs():
    compare(inputs(20, 75, dtype=torch.float16), torch.randn(20, 75), backward=False)


@pytest.mark.parametrize("queries", [3, 70])
def test_hidden_rows(queries):
    mask = torch.zeros(queries, 140)
    mask[0], mask[1, :100], mask[2, 5:] = -math.inf, -math.inf, -math.inf
    compare(inputs(queries, 140), mask)
    mask[0], mask[1, :100] = torch.finfo().min, torch.finfo().min
    compare(inputs(queries, 140), mask, backward=False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_scores_that_keep_growing(dtype):
    slopes = torch.linspace(-1, 1, 20)[:, None]
    compare(inputs(20, 300, dtype=dtype), (slopes * torch.arange(300)).to(dtype))


def test_mask_gradient():
    for shape in (2, 2, 20, 70), (2, 1, 70):
        compare(inputs(20, 70), torch.randn(shape, requires_grad=True))


@pytest.mark.parametrize("queries", [3, 20])
def test_nan_stays_in_its_row(queries):
    tensors = inputs(queries, 70)
    tensors[0][0, 1, 2, 5] = math.nan
    compare(tensors, backward=False)


@pytest.mark.parametrize("queries", [3, 20])
@pytest.mark.parametrize("layout", ["offset", "strided"])
def test_layouts(layout, queries):
    compare(inputs(queries, 70), place=lambda t: lay_out(t, layout, DEVICE)[0])


def test_heads_inside_rows_stay_there():
    tensors = inputs(20, 20)
    compare(tensors, place=lambda t: t.transpose(1, 2).contiguous().to(DEVICE).transpose(1, 2))
    packed = torch.randn(2, 20, 3, 2, 64).to(DEVICE)
    assert F.scaled_dot_product_attention(*packed.permute(2, 0, 3, 1, 4)).transpose(1, 2).is_contiguous()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 2, 0, 3), (0, 2, 1, 3), (0, 1, 3, 2)])
@pytest.mark.parametrize("batch", [0, slice(None)], ids=["3-D", "4-D"])
def test_tracing_predicts_the_layout(order, batch):
    """A traced graph views the result wherever the predicted strides allow it."""

    def attend(x):
        query = x.permute(order)[batch]
        return F.scaled_dot_product_attention(query, query, query[..., :2])

    x = torch.randn(3, 4, 5, 8, device=DEVICE)
    graph = make_fx(attend, tracing_mode="fake")(x)
    got, predicted = graph(x), graph.graph.output_node().args[0].meta["val"]
    assert got.stride() == predicted.stride()
    assert_same(got, attend(x.cpu()))


def test_vmap_and_forward_derivatives():
    def attend(x):
        """The CPU's own fused kernel has no forward derivative."""
        with sdpa_kernel(SDPBackend.MATH) if x.is_cpu else contextlib.nullcontext():
            return F.scaled_dot_product_attention(x, x, x, is_causal=True)

    def transformed(x, dx):
        with forward_ad.dual_level():
            dual = forward_ad.unpack_dual(attend(forward_ad.make_dual(x, dx))).tangent
        return dual, torch.func.jvp(attend, (x,), (dx,)), torch.vmap(torch.func.grad(lambda x: attend(x).sum()))(x)

    check(transformed, *torch.randn(2, 3, 5, 8))
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        check(torch.func.grad(lambda x: attend(x).sum()), torch.randn(2, 3, 5, 8))


def test_dropout():
    """The identity as values shows which weights were kept; the same seed must then keep them again."""
    dtype = torch.bfloat16
    tensors, grad, chance = inputs(70, 64, dtype=dtype), torch.randn(2, 2, 70, 64).to(dtype), 0.25
    query, key, value = (t.to(DEVICE).requires_grad_() for t in tensors)
    identity = torch.eye(64, dtype=dtype).expand(2, 2, 64, 64).to(DEVICE)
    torch.manual_seed(1)
    kept, again = (F.scaled_dot_product_attention(query, key, identity, dropout_p=chance).cpu() != 0 for _ in range(2))
    assert abs(kept.float().mean() - (1 - chance)) < 0.015
    for other in again, *(kept.roll(1, dim) for dim in range(4)):
        assert abs((kept == other).float().mean() - (chance**2 + (1 - chance) ** 2)) < 0.02

    torch.manual_seed(1)
    output = F.scaled_dot_product_attention(query, key, value, dropout_p=chance)
    q, k, v = (t.double().requires_grad_() for t in tensors)
    want = ((q @ k.mT / 8).softmax(-1) * kept / (1 - chance)) @ v
    want = want, *torch.autograd.grad(want, (q, k, v), grad.double())
    for create_graph in False, True:
        grads = torch.autograd.grad(output, (query, key, value), grad.to(DEVICE), True, create_graph)
        assert_near((output, *grads), want, dtype)


@pytest.mark.parametrize("options", [{"is_causal": True}, {"scale": 0.3}])
def test_second_order(options):
    def attend(*tensors):
        with sdpa_kernel(SDPBackend.MATH if tensors[0].is_cpu else SDPBackend.OVERRIDEABLE):
            return F.scaled_dot_product_attention(*tensors, enable_gqa=True, **options)

    tensors = inputs(9, 11, 8, heads=(4, 2), batch=()) + ([torch.randn(9, 11)] if "scale" in options else [])
    got, want = (with_gradients(attend, 2)(*(t.to(to) for t in tensors)) for to in (DEVICE, torch.float64))
    assert_near(tree_leaves(got), tree_leaves(want), torch.float32)


def test_the_rest_takes_the_math_path():
    query, key, value = inputs(5, 6, 8)
    for tensors in (query, key[:1], value[:1]), inputs(5, 6, 257), inputs(5, 6, 8, dtype=torch.float64):
        assert not is_fused(*(t.to(DEVICE) for t in tensors))
        check(F.scaled_dot_product_attention, *tensors)
    with sdpa_kernel(SDPBackend.MATH):
        assert not is_fused(query.to(DEVICE), key.to(DEVICE), value.to(DEVICE))


def test_bad_shapes():
    query, key, value = (t.to(DEVICE) for t in inputs(5, 6, 8, heads=(4, 2)))
    mask = torch.ones(5, 7).to(DEVICE)
    for arguments in (query, key, value), (key, key[..., :4], value), (key, key, value, mask), (key, key.cpu(), value):
        with pytest.raises(RuntimeError):
            F.scaled_dot_product_attention(*arguments)


def compare_module(module, call):
    moved = copy.deepcopy(module.eval()).to(DEVICE)
    with torch.no_grad():
        assert_same(call(moved, lambda t: t.to(DEVICE)), call(module, lambda t: t), rtol=1e-4, atol=1e-5)


PADDING = torch.arange(11) >= torch.tensor([[11], [4]])
FUTURE = torch.ones(11, 11, dtype=torch.bool).triu(1)


@pytest.mark.parametrize("options", [{}, {"need_weights": False}, {"average_attn_weights": False}])
def test_multihead_attention_fast_path(options):
    x = torch.randn(2, 11, 32)
    for masks in {}, {"key_padding_mask": PADDING}, {"attn_mask": FUTURE, "key_padding_mask": PADDING}:
        compare_module(
            nn.MultiheadAttention(32, 4, batch_first=True),
            lambda module, move, masks=masks: module(
                *[move(x)] * 3, **options, **{n: move(m) for n, m in masks.items()}
            ),
        )


@pytest.mark.filterwarnings("ignore:.*nested.tensor")
@pytest.mark.parametrize("options", [{}, {"norm_first": True, "activation": "gelu"}])
def test_transformer_encoder_fast_path(options):
    x, layer = torch.randn(2, 11, 32), nn.TransformerEncoderLayer(32, 4, 48, batch_first=True, **options)
    compare_module(layer, lambda module, move: module(move(x), move(FUTURE)))
    compare_module(
        nn.TransformerEncoder(layer, 2),
        lambda module, move: module(move(x), src_key_padding_mask=move(PADDING)).cpu()[~PADDING],
    )


@pytest.mark.parametrize("is_causal", [False, True])
def test_the_op_that_a_trace_on_the_cpu_leaves(is_causal):
    def attend(query, key, value, mask):
        op = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return op(query, key, value, 0.0, is_causal, attn_mask=mask.detach(), scale=0.3)

    mask = torch.randn(3, 5)
    mask[1] = -math.inf
    tensors = inputs(3, 5, size=8, heads=(4, 2))
    check(attend, *tensors, mask)
    check(with_gradients(lambda *tensors: attend(*tensors, mask.to(tensors[0].device))[0]), *tensors)
