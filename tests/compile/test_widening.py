"""Copies that compiled code does without."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, whole, working_bytes


def check_without_copy(function, inputs, copied_bytes):
    compiled, ours = torch.compile(function, fullgraph=True), [x.to(DEVICE) for x in inputs]
    assert_same(compiled(*ours), function(*inputs))
    assert working_bytes(compiled, *ours) < copied_bytes / 4


@pytest.mark.parametrize(
    "function",
    [lambda x, w, b: x @ w.t().to(x.dtype) * b, lambda x, w, b: F.linear(x, w.to(x.dtype), b)],
    ids=["mm", "addmm"],
)
def test_an_int8_weight_is_not_widened(function):
    check_without_copy(function, [whole(2, 256), whole(128, 256, dtype=torch.int8), whole(128)], 128 * 256 * 4)


def test_heads_are_not_repeated():
    def attend(query, key, value, mask):
        key, value = (x[:, :, None].expand(1, 2, 3, 200, 16).reshape(1, 6, 200, 16) for x in (key, value))
        return F.scaled_dot_product_attention(query, key, value, mask)

    inputs = [torch.randn(1, 6, 1, 16), *torch.randn(2, 1, 2, 200, 16), torch.arange(200)[None] < 70]
    check_without_copy(attend, inputs, 6 * 200 * 16 * 4)
