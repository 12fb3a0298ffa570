"""Each decoder, against the `gguf` package, and each kernel over a few of them."""

import pytest
import torch

from support import DEVICE
from support.blocks import TYPES, random_blocks
from torch_metalops._gguf import ops

EACH_TYPE = pytest.mark.parametrize("kind", list(map(TYPES, ops.BLOCK_TYPES)), ids=lambda kind: kind.name)


def assert_near(got, want, dtype=torch.float32):
    """Within the rounding of the terms of each sum."""
    assert got.dtype == dtype
    tolerance = max(4 * torch.finfo(dtype).eps, 1e-5)
    torch.testing.assert_close(got.cpu().double(), want, rtol=tolerance, atol=tolerance * want.std().item())


@EACH_TYPE
def test_rows_have_the_bits_of_the_reference(kind):
    blocks, values = random_blocks(kind, 7, 512)
    indices = torch.tensor([[6, 0], [3, 3]])
    assert ops.rows(blocks.to(DEVICE), None, kind, torch.float32).cpu().equal(values)
    assert (
        ops.rows(blocks.to(DEVICE)[1:], indices.to(DEVICE) % 6, kind, torch.float16)
        .cpu()
        .equal(values[1:][indices.flatten() % 6].half())
    )


@EACH_TYPE
def test_a_vector(kind):
    (blocks, values), x = random_blocks(kind, 37, 768), torch.randn(1, 768)
    assert_near(ops.product(x.to(DEVICE), blocks.to(DEVICE), kind), x.double() @ values.double().t())


@pytest.mark.parametrize(
    ("kind", "dtype", "height"),
    [
        (TYPES.Q4_K, torch.float16, 3),
        (TYPES.Q6_K, torch.bfloat16, 8),
        (TYPES.Q4_0, torch.float16, 9),
        (TYPES.IQ4_XS, torch.float32, 70),
    ],
    ids=str,
)
def test_a_product_and_its_gradient(kind, dtype, height):
    blocks, values = random_blocks(kind, 45, 256)
    x, grad = torch.randn(height, 256).to(dtype), torch.randn(height, 45).to(dtype)
    ours = x.to(DEVICE).requires_grad_()
    result = ops.product(ours, blocks.to(DEVICE), kind)
    result.backward(grad.to(DEVICE))
    assert_near(result, x.double() @ values.double().t(), dtype)
    assert_near(ours.grad, grad.double() @ values.double(), dtype)


@pytest.mark.parametrize("tokens", [3, 40], ids=["as vectors", "sorted"])
def test_experts_and_their_gradient(tokens):
    blocks, values = random_blocks(TYPES.Q8_0, 5, 19, 96)
    x, ids, grad = torch.randn(tokens, 96), torch.randint(1, 5, (tokens, 2)), torch.randn(tokens, 2, 19)
    ours = x.to(DEVICE).requires_grad_()
    result = ops.product(ours, blocks.to(DEVICE), TYPES.Q8_0, ids.to(DEVICE))
    result.backward(grad.to(DEVICE))
    assert_near(result, torch.einsum("tk,tsnk->tsn", x.double(), values.double()[ids]))
    assert_near(ours.grad, torch.einsum("tsn,tsnk->tk", grad.double(), values.double()[ids]))


def test_bad_arguments_are_named():
    blocks, x = random_blocks(TYPES.Q8_0, 2, 4, 32)[0].to(DEVICE), torch.ones(1, 32, device=DEVICE)
    with pytest.raises(ValueError, match="no decoder for GGUF's block type 16"):
        ops.product(x, blocks[0], 16)
    with pytest.raises(RuntimeError, match="Q4_0 blocks of 18 bytes"):
        ops.product(x, blocks[0], TYPES.Q4_0)
    with pytest.raises(RuntimeError, match="with 32 columns"):
        ops.product(x[:, :31], blocks[0], TYPES.Q8_0)
    with pytest.raises(IndexError, match="out of range"):
        ops.rows(blocks[0], torch.tensor([4], device=DEVICE), TYPES.Q8_0, torch.float32).cpu()
    for count in (1, 20):
        with pytest.raises(IndexError, match="out of range"):
            ops.product(x, blocks, TYPES.Q8_0, torch.full((1, count), 2, device=DEVICE)).cpu()
