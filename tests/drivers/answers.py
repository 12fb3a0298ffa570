"""The kernels that depend on the size of a subgroup, the registers or the matrices, against the CPU.

test_answers.py runs this file on each pose of the software driver.
"""

from functools import partial

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check_exact, to_device, whole
from support.gradients import check_module, with_gradients
from torch_metalops import _C

DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
LENGTHS = pytest.mark.parametrize("length", [5, 100, 3000, 20000])
DETAILS = torch.metalops.get_device_properties()._details


def check_near(function, *inputs):
    """With gradients, against float64."""
    got = with_gradients(function)(*to_device(inputs))
    want = with_gradients(function)(*(x.double() for x in inputs))
    tolerance = 5e-3 if inputs[0].dtype == torch.float16 else 2e-5
    torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance, check_device=False, check_dtype=False)


def has_run(word):
    return any(word in name and ran for name, *_, ran in _C.compiled_kernels())


@DTYPES
@pytest.mark.parametrize("sizes", [(70, 90, 50), (520, 136, 264), (40, 4100, 72), (3, 1000, 300)], ids=str)
def test_products(dtype, sizes):
    m, k, n = sizes
    check_exact(torch.mm, whole(m, k, dtype=dtype, limit=1), whole(k, n, dtype=dtype, limit=1))
    check_exact(F.linear, whole(m, k, dtype=dtype, limit=1), whole(n, k, dtype=dtype, limit=1))
    assert dtype == torch.float32 or m < 5 or has_run("gemm/cooperative") == DETAILS["matrix_float16"]


@pytest.mark.skipif(not DETAILS["float16"], reason="a GPU without float16 has no matrix tier")
def test_the_matrix_tier_even_if_it_is_emulated():
    assert _C.testing.force_matmul_tier("cooperative", 4)
    try:
        check_exact(F.linear, whole(137, 77).half(), whole(141, 77).half())
        assert "FragmentK" in _C.testing.last_kernel()
    finally:
        _C.testing.force_matmul_tier("", 0)


@DTYPES
@pytest.mark.parametrize("groups", [1, 32])
def test_convolutions(dtype, groups):
    images, filters = whole(2, 32, 14, 14, dtype=dtype), whole(32, 32 // groups, 3, 3, dtype=dtype)
    check_near(partial(F.conv2d, padding=1, groups=groups), images / 8, filters / 8)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize(("per_group", "taps"), [(1, 3), (1, 5), (4, 3)])
def test_small_groups(per_group, taps, layout):
    images, filters = whole(3, 12, 19, 21).contiguous(memory_format=layout), whole(12, per_group, taps, taps)
    check_exact(with_gradients(partial(F.conv2d, padding=1, groups=12 // per_group)), images, filters)


@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_recurrent_layers(kind):
    check_module(kind(4, 68), torch.randn(3, 9, 4))


def test_norm_of_many_rows():
    rows = 700 * torch.metalops.get_device_properties().multi_processor_count
    grad, x = whole(2, rows, 64)
    operands = grad, x, [64], torch.zeros(rows, 1), torch.ones(rows, 1), *whole(2, 64), [True] * 3
    check_exact(torch.ops.aten.native_layer_norm_backward, *operands)


@DTYPES
@pytest.mark.parametrize("width", [64, 128])
def test_attention(dtype, width):
    check_near(partial(F.scaled_dot_product_attention, is_causal=True), *torch.randn(3, 1, 2, 100, width).to(dtype))
    if dtype == torch.float16:
        assert has_run("matrix_tier") == (
            DETAILS["matrix_float16"] and len(set(DETAILS["matrix_shape"].split("x")[1:])) == 1
        )


@DTYPES
def test_decoding(dtype):
    query, key, value = (torch.randn(1, 2, length, 128).to(dtype) for length in (1, 1500, 1500))
    got = F.scaled_dot_product_attention(query.to(DEVICE), key.to(DEVICE), value.to(DEVICE)).cpu()
    torch.testing.assert_close(
        got,
        F.scaled_dot_product_attention(query.double(), key.double(), value.double()).to(dtype),
        rtol=1e-3,
        atol=1e-5,
    )


@LENGTHS
def test_rows(length):
    check_near(lambda x: x.softmax(-1) * 10, torch.randn(7, length))
    check_near(lambda x, weight: F.layer_norm(x, [length], weight), torch.randn(7, length), torch.randn(length))


@LENGTHS
def test_sums_and_sorts(length):
    check_exact(lambda x: (x.sum(1), x.sum(0), x.argmax(1), x.cumsum(1), x.sort(stable=True)), whole(7, length))
    check_exact(lambda x, index: x[0, :5].scatter_add(0, index, x[1]), whole(2, length), torch.randint(5, (length,)))


@LENGTHS
def test_selections(length):
    check_exact(lambda x: (x.median(1), x.topk(3).values, x.nonzero()), whole(7, length, limit=99))


def test_sums_in_shared_memory():
    check_exact(
        lambda index, weights: (index.bincount(), index.bincount(weights)),
        torch.randint(99, (70000,), dtype=torch.int32),
        whole(70000),
    )


def test_compiled_rows():
    x = whole(37, 3000)
    assert torch.compile(lambda x: (x * 2).sum(1))(x.to(DEVICE)).cpu().equal((x * 2).sum(1))
