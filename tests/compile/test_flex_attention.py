"""FlexAttention, against plain attention with the same bias and mask."""

import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention.flex_attention import BlockMask, create_block_mask, flex_attention

from support import DEVICE, assert_same, to_device


def operands(length):
    return [torch.randn(2, heads, length, 16, requires_grad=True) for heads in (4, 2, 2)]


@pytest.mark.parametrize("compiled", [False, True], ids=["eager", "compiled"])
def test_a_learned_bias_and_a_mask_of_documents(compiled):
    inputs, documents = [*operands(21), torch.randn(4, requires_grad=True)], torch.arange(21) // 9
    places = torch.arange(21)
    seen = (places[:, None] >= places) & (documents[:, None] == documents)
    bias = (inputs[3][:, None, None] * (places - places[:, None]) / 8).where(seen, -torch.inf)
    want = F.scaled_dot_product_attention(*inputs[:3], bias, enable_gqa=True)

    (*ours, slopes), documents = to_device((inputs, documents))
    mask = create_block_mask(
        lambda b, h, i, j: (i >= j) & (documents[i] == documents[j]), None, None, 21, 21, DEVICE, 4
    )
    attend = torch.compile(flex_attention, fullgraph=True) if compiled else flex_attention
    got = attend(*ours, lambda score, b, h, i, j: score + slopes[h] * (j - i) / 8, mask, enable_gqa=True)
    grads = torch.autograd.grad(got.sin().sum(), [*ours, slopes]), torch.autograd.grad(want.sin().sum(), inputs)
    assert_same([got, grads[0]], [want, grads[1]], rtol=1e-4, atol=1e-4)


def test_a_mask_made_while_compiling():
    def attend(x):
        return flex_attention(x, x, x, block_mask=create_block_mask(lambda b, h, i, j: i >= j, 1, 1, 8, 8, x.device))

    x = torch.randn(1, 1, 8, 16)
    got = torch.compile(attend, fullgraph=True)(x.to(DEVICE))
    assert_same(got, F.scaled_dot_product_attention(x, x, x, is_causal=True), rtol=1e-4, atol=1e-4)


def test_compiled_it_heeds_the_blocks_and_autocast():
    inputs, diagonal = operands(8), (torch.ones(1, 1, 2), torch.tensor([[[[0, 1], [1, 0]]]]))
    mask = BlockMask.from_kv_blocks(*(each.to(DEVICE, torch.int32) for each in diagonal), BLOCK_SIZE=4)
    with torch.autocast(DEVICE):
        got = torch.compile(flex_attention)(*to_device(inputs), block_mask=mask, enable_gqa=True)
    want = F.scaled_dot_product_attention(*inputs, torch.block_diag(*torch.ones(2, 4, 4)).bool(), enable_gqa=True)
    torch.testing.assert_close(got.cpu(), want.half(), rtol=0, atol=1e-2)
