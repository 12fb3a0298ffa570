"""Run by test_8x8.py, in a process whose device has 8x8 matrices: the stand-in, or a GPU that emulates them."""

import math
import os
import re
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch.utils._pytree import tree_leaves

from support import assert_same, check_exact, to_device, whole
from support.attention import assert_near, compare, inputs
from support.gradients import with_gradients
from torch_metalops import _C

EXPORTED = os.environ.get("STAND_IN_EXPORT")


def on_matrices():
    return "simdgroup" in _C.testing.last_kernel()


def bytes_and_barriers(source):
    """Of threadgroup memory, and in the text."""
    total = 0
    for element, lengths in re.findall(r"^ +threadgroup (?:array<)+(\w+), (.*) \w+;$", source, re.M):
        total += {"uint": 4, "float": 4, "float2": 8}[element] * math.prod(map(int, re.findall(r"\d+", lengths)))
    return total, source.count("threadgroup_barrier(")


@pytest.fixture
def expect():
    """Gives a function that checks those figures of the test's new kernels on matrices, where they are MSL."""
    earlier = set(Path(EXPORTED).glob("*")) if EXPORTED else set()

    def check(*figures):
        assert on_matrices()
        if EXPORTED:
            sources = [path.read_text() for path in set(Path(EXPORTED).glob("*")) - earlier]
            assert sorted(bytes_and_barriers(s) for s in sources if "simdgroup_matrix" in s) == sorted(figures)

    return check


@pytest.fixture
def large_tiles():
    assert _C.testing.force_matmul_tier("simdgroup", 0)
    yield
    _C.testing.force_matmul_tier("", 0)


# The two barriers are those around a slice, so the sums pass none.
@pytest.mark.parametrize(("dtype", "shared"), [(torch.float32, 10240), (torch.half, 6144), (torch.bfloat16, 6144)])
def test_a_linear_layer(dtype, shared, large_tiles, expect):
    check_exact(F.linear, whole(70, 40, dtype=dtype), whole(74, 40, dtype=dtype), whole(74, dtype=dtype))
    assert "Run=2" in _C.testing.last_kernel()
    expect((shared, 2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.half])
def test_packs_across_k_and_an_odd_edge(dtype, large_tiles):
    check_exact(lambda a, b: a.t() @ b, whole(21, 67, dtype=dtype), whole(21, 69, dtype=dtype))
    assert on_matrices() and "Run=1" in _C.testing.last_kernel()


def test_a_convolution_and_its_gradients():
    images, filters, bias = (whole(*shape, dtype=torch.half, limit=1) for shape in [(2, 9, 7, 9), (10, 9, 2, 2), [10]])
    check_exact(with_gradients(F.conv2d), images, filters, bias)
    check_exact(F.conv2d, images.contiguous(memory_format=torch.channels_last), filters, bias)
    assert on_matrices()


def test_a_packed_product():
    x, weight, scales = whole(20, 64).bfloat16(), whole(38, 64, dtype=torch.int8), whole(38).bfloat16()
    got = torch._weight_int8pack_mm(*to_device((x, weight, scales)))
    assert on_matrices()
    assert_same(got, (x.float() @ weight.float().t() * scales).bfloat16(), rtol=0, atol=0)


def test_a_fused_epilogue():
    def layer(x, weight, bias, rest):
        return (F.linear(x, weight, bias).relu() + rest).half()

    tensors = [whole(*shape) for shape in [(21, 24), (38, 24), [38], (21, 38)]]
    check_exact(lambda *ts: (layer if ts[0].is_cpu else torch.compile(layer, backend="metalops"))(*ts), *tensors)
    assert on_matrices() and " F16 " in _C.testing.last_kernel()  # so even the cast is in it


def test_causal_attention_of_grouped_queries(expect):
    compare(inputs(41, 70, heads=(2, 1), batch=(), dtype=torch.half), is_causal=True, enable_gqa=True)
    expect((9216, 2), (9216, 2), (9472, 2))


def test_attention_with_odd_heads_and_a_mask_that_learns(expect):
    """Backward, two subgroups share a row. Later keys score so much more that the sums are rescaled."""
    mask = torch.randn(1, 35, 37) + torch.arange(37)
    compare(inputs(35, 37, 75, 33, heads=(1, 1), batch=()), mask.requires_grad_())
    expect((21504, 2), (18944, 4), (19072, 4))


def test_attention_with_the_widest_heads_and_padded_keys(expect):
    compare(inputs(18, 21, 256, heads=(1, 1), batch=()), torch.arange(21)[None] % 7 > 1)
    expect((20768, 3), (20736, 4), (20800, 4))


def test_attention_with_dropout():
    """The identity as values shows which weights were kept."""
    query, key, _ = inputs(20, 40, 40, heads=(1, 1), batch=(), dtype=torch.bfloat16)
    tensors = query, key, torch.eye(40, dtype=torch.bfloat16)[None]
    got = with_gradients(lambda *ts: F.scaled_dot_product_attention(*ts, dropout_p=0.5))(*to_device(tensors))
    assert on_matrices()
    kept = got[0][0].cpu() != 0
    assert 0.4 < kept.float().mean() < 0.6
    plain = with_gradients(lambda q, k, v: ((q @ k.mT / 40**0.5).softmax(-1) * kept * 2) @ v)
    assert_near(tree_leaves(got), tree_leaves(plain(*(t.double() for t in tensors))), torch.bfloat16)
