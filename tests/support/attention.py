"""Compares fused attention with the CPU's plain formula in float64."""

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from support import DEVICE, assert_same

TOLERANCES = {torch.float32: 2e-5, torch.float16: 3e-3, torch.bfloat16: 2e-2}


def inputs(queries, keys, size=64, value_size=None, heads=(2, 2), batch=(2,), dtype=torch.float32):
    shapes = (heads[0], queries, size), (heads[1], keys, size), (heads[1], keys, value_size or size)
    return [torch.randn(*batch, *shape).to(dtype) for shape in shapes]


def is_fused(*args, **options):
    return torch._fused_sdp_choice(*args, **options) == SDPBackend.OVERRIDEABLE.value


def assert_near(got, want, dtype):
    """Rounding errors scale with the largest terms of a sum, not with the sum."""
    for ours, exact in zip(got, want, strict=True):
        tolerance = TOLERANCES[dtype] * max(exact.nan_to_num().abs().max().item(), 1)
        assert ours.dtype == dtype
        assert_same(ours.cpu().double(), exact, rtol=0, atol=tolerance)


def compare(tensors, mask=None, backward=True, place=lambda t: t.to(DEVICE), **options):
    grad = torch.randn(*tensors[0].shape[:-1], tensors[2].shape[-1]).to(tensors[0].dtype)

    def run(move):
        leaves = [move(t).requires_grad_(backward) for t in tensors]
        bias = None if mask is None else move(mask.detach()).requires_grad_(mask.requires_grad)
        assert leaves[0].is_cpu or is_fused(*leaves, bias, **options)
        output = F.scaled_dot_product_attention(*leaves, bias, **options)
        leaves += [bias] if mask is not None and mask.requires_grad else []
        return output, *(torch.autograd.grad(output, leaves, move(grad)) if backward else ())

    with sdpa_kernel(SDPBackend.MATH):
        want = run(lambda t: t.double() if t.is_floating_point() else t)
    assert_near(run(place), want, tensors[0].dtype)
