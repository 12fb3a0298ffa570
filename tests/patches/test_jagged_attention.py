import pytest
import torch
import torch.nn.functional as F
from torch.nested._internal import ops

from support import DEVICE, assert_same, to_device

QUERIES = [3, 1, 5]


def jagged(values, offsets):
    return torch.nested.nested_tensor_from_jagged(values, offsets).transpose(1, 2)


def offsets_of(lengths):
    return torch.tensor([0, *lengths], device=DEVICE).cumsum(0)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("keys", [QUERIES, [2, 6, 4]], ids=["self", "cross"])
def test_works(keys, is_causal):
    inputs = [torch.randn(sum(lengths), 2, 8, requires_grad=True) for lengths in (QUERIES, keys, keys)]
    parts = zip(
        *(x.transpose(0, 1).split(n, 1) for x, n in zip(inputs, (QUERIES, keys, keys), strict=True)), strict=True
    )
    want = torch.cat([F.scaled_dot_product_attention(*each, is_causal=is_causal, scale=0.5) for each in parts], 1)

    ours, first = to_device(inputs), offsets_of(QUERIES)
    second = first if keys is QUERIES else offsets_of(keys)
    query, *others = map(jagged, ours, (first, second, second))
    got = F.scaled_dot_product_attention(query, *others, is_causal=is_causal, scale=0.5)
    assert got.shape == query.shape
    grads = torch.autograd.grad(got.values().sin().sum(), ours), torch.autograd.grad(want.sin().sum(), inputs)
    assert_same([got.values(), grads[0]], [want, grads[1]], rtol=1e-4, atol=1e-5)


def test_is_needed(unpatch):
    unpatch(ops, "jagged_scaled_dot_product_attention")
    x = jagged(torch.ones(9, 2, 8, device=DEVICE), offsets_of(QUERIES))
    with pytest.raises((NotImplementedError, RuntimeError), match=r"nested|backend"):
        F.scaled_dot_product_attention(x, x, x)
