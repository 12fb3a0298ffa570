"""tests/compile/test_flex_attention.py has the values and gradients, eager and compiled."""

import pytest
import torch
from torch.nn.attention import flex_attention as module

from support import DEVICE
from torch_metalops import _compat


def test_works():
    x = torch.randn(1, 1, 4, 16)
    ours = x.to(DEVICE).requires_grad_()
    with torch.autocast(DEVICE):
        result = module.flex_attention(ours, ours, ours)
        result.sum().backward()
    torch.testing.assert_close(result.cpu(), module.flex_attention(x, x, x).half(), rtol=0, atol=1e-2)


@pytest.mark.skipif(_compat.at_least("2.16"), reason="it is not applied")
def test_is_needed(unpatch):
    unpatch(module, "_validate_device")
    with pytest.raises(ValueError, match="only supported on"):
        module.flex_attention(*torch.ones(3, 1, 1, 4, 16, device=DEVICE))
