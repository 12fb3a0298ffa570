"""Attention masks that compiled code does without."""

import pytest
import torch
import torch.nn.functional as F
from torch._inductor.utils import run_and_get_code

from support import DEVICE, assert_same


@pytest.mark.parametrize(("first", "least", "is_kept"), [(0, 0, False), (0, 1, True), (-1, 0, True)])
def test_only_a_mask_that_hides_nothing_is_dropped(first, least, is_kept):
    def attend(x):
        allowed = (torch.arange(12, device=x.device) + first)[None, None, None, :] >= least
        return F.scaled_dot_product_attention(x, x, x, allowed.expand(2, -1, 12, 12))

    def with_gradient(function, x):
        output = function(x.requires_grad_())
        return output, *torch.autograd.grad(output, x, output.detach())

    x = torch.randn(2, 3, 12, 16)
    got, codes = run_and_get_code(with_gradient, torch.compile(attend, fullgraph=True), x.to(DEVICE))
    assert_same(got, with_gradient(attend, x), atol=1e-4, rtol=1e-4)
    assert any("Shader(" in code and "_where" in code for code in codes) == is_kept
