"""bitsandbytes' 4-bit weights, against its own CPU code."""

import copy

import bitsandbytes as bnb
import pytest
import torch

from support import DEVICE


@pytest.mark.parametrize(
    ("kind", "nested", "height", "columns"), [("nf4", True, 1, 1024), ("fp4", False, 20, 96), ("nf4", True, 2, 50)]
)
def test_a_product_and_its_gradient(kind, nested, height, columns):
    codes, state = bnb.functional.quantize_4bit(torch.randn(37, columns), quant_type=kind, compress_statistics=nested)
    weight = bnb.functional.dequantize_4bit(codes, state)
    x, bias, moved = torch.randn(1, height, columns), torch.randn(37), copy.deepcopy(state)
    moved.to(DEVICE)
    ours = x.to(DEVICE).requires_grad_()
    result = bnb.matmul_4bit(ours, codes.to(DEVICE), moved, bias=bias.to(DEVICE))
    result.sum().backward()
    torch.testing.assert_close(result.cpu(), x @ weight.t() + bias, rtol=1e-4, atol=1e-4)
    torch.testing.assert_close(ours.grad.cpu(), weight.sum(0).expand_as(x), rtol=1e-4, atol=1e-4)


def test_an_8_bit_optimizer_descends_as_on_the_cpu():
    def descend(device):
        weight = torch.nn.Parameter(torch.linspace(-1, 1, 8192).to(device))
        optimizer = bnb.optim.AdamW8bit([weight], lr=1e-2)
        for _ in range(3):
            weight.grad = weight.detach() + 2
            optimizer.step()
        return weight.detach().cpu()

    torch.testing.assert_close(descend(DEVICE), descend("cpu"), rtol=0, atol=1e-3)
