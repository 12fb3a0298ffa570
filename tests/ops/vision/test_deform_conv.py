"""Deformable convolution, against its definition. The manifest's samples compare with torchvision, where it is."""

import itertools

import pytest
import torch

from support import DEVICE, assert_same, to_device
from support.libraries import library_op
from torch_metalops._decompositions.vision import deform_conv

forward, backward = (library_op(f"torchvision::{name}") for name in ("deform_conv2d", "_deform_conv2d_backward"))
# Strides, padding, dilations, groups, groups of offsets, and a mask.
NUMBERS = 2, 1, 1, 0, 1, 2, 2, 3, True


def linear(at, pixels):
    """[..., pixel]. At a whole position, its slope is the one towards the next pixel."""
    low, pixel = at.floor()[..., None], torch.arange(pixels)
    return (pixel == low) * (1 - (at[..., None] - low)) + (pixel == low + 1) * (at[..., None] - low)


def by_definition(x, weight, offset, mask, bias):
    result = bias.view(4, 1, 1)
    offset, mask = offset.view(3, 3, 3, 2, 2, 3, 5), mask.view(3, 3, 3, 2, 3, 5)
    for channel, i, j in itertools.product(range(6), range(3), range(2)):
        down, across = offset[:, channel // 2, i, j].unbind(1)
        rows, columns = (
            linear(down + torch.arange(3)[:, None] * 2 - 1 + i, 5),
            linear(across + torch.arange(5) + 2 * j, 7),
        )
        sampled = torch.einsum("nyxh,nhw,nyxw->nyx", rows, x[:, channel], columns) * mask[:, channel // 2, i, j]
        weights = weight[:, channel % 3, i, j] * (torch.arange(4) // 2 == channel // 3)
        result = result + sampled[:, None] * weights.view(4, 1, 1)
    return result


@pytest.mark.parametrize("whole", [False, True], ids=["any offsets", "whole offsets"])
def test_values_and_gradients(whole, monkeypatch):
    monkeypatch.setattr(deform_conv, "_MOST_ELEMENTS", 1100)  # two images at once
    inputs = [torch.randn(shape) for shape in [(3, 6, 5, 7), (4, 3, 3, 2), (3, 36, 3, 5), (3, 18, 3, 5), (4,)]]
    inputs[2] = inputs[2].round() if whole else inputs[2]
    grad, ours = torch.randn(3, 4, 3, 5), to_device(inputs)
    want = by_definition(*(tensor.requires_grad_() for tensor in inputs))
    with torch.autocast(DEVICE, enabled=whole):  # which keeps both in float32
        got = [forward(*ours, *NUMBERS), *backward(to_device(grad), *ours, *NUMBERS)]
    assert_same(got, [want.detach(), *torch.autograd.grad(want, inputs, grad)], rtol=1e-4, atol=1e-4)
