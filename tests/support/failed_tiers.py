"""Each op that has a fast tier, for a process in which no such tier compiles."""

import os
import warnings

import torch
import torch.nn.functional as F

from support import DEVICE, ROOT, check, check_exact, to_device, whole
from support.blocks import TYPES, random_blocks
from support.gradients import with_gradients
from torch_metalops import _C
from torch_metalops._gguf import ops

# What that process needs.
AS_A_USER = {
    "_METALOPS_STRICT_TIERS": 0,
    "PYTHONWARNINGS": "",
    "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")]),
}


def half(*shape):
    return whole(*shape, dtype=torch.float16, limit=1)


def product_in_place():
    """Its k is split, and the launch that joins the fast tier's sums would spoil the addend."""
    check_exact(lambda c, a, b: c.addmm_(a, b), half(16, 16), half(16, 16400), half(16400, 16))


def convolution():
    check_exact(lambda x, w: F.conv1d(x, w), half(1, 8, 20), half(24, 8, 3))


def packed_products():
    blocks, values = random_blocks(TYPES.Q8_0, 16, 64)
    for x in (half(1, 64), half(16, 64)):
        got = ops.product(x.to(DEVICE), blocks.to(DEVICE), TYPES.Q8_0).cpu()
        torch.testing.assert_close(got, (x.float() @ values.t()).half(), rtol=2e-3, atol=2e-2)


def integer_product():
    check_exact(torch._int_mm, whole(24, 32, dtype=torch.int8), whole(24, 32, dtype=torch.int8).t())


def attention():
    operands = torch.randn(3, 1, 1, 24, 16).half()
    check(with_gradients(F.scaled_dot_product_attention), *operands, rtol=1e-2, atol=1e-2)


def fused_epilogue():
    def layer(x, weight):
        return F.linear(x, weight).relu() + 1

    operands = half(24, 16), half(24, 16)
    assert torch.compile(layer, backend="metalops")(*to_device(operands)).cpu().equal(layer(*operands))
    assert "fused" in _C.testing.last_kernel()


def captured_product():
    x, graph = half(24, 24), torch.metalops.Graph()
    ours = x.to(DEVICE)
    with torch.metalops.graph(graph):
        result = ours.t() @ ours
    graph.replay()
    assert result.cpu().equal(x.t() @ x)


def check_all():
    _C.testing.watch_kernels()
    cases = product_in_place, convolution, packed_products, integer_product, attention, fused_epilogue, captured_product
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for case in cases * 2:  # before the failure is known, and after
            case()
    assert sum("could not compile a fast kernel" in str(warning.message) for warning in caught) == 1
    failed = {name.split()[0] for name, seconds, *_ in _C.compiled_kernels() if not seconds}
    assert failed >= {"matmul", "conv/gemm_nchw", "packed/tiled", "attention/forward", "attention/backward"}, failed
    assert ("packed/vector" in failed) == torch.metalops.get_device_properties()._details["integer_dot"]
