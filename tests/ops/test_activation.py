import pytest
import torch
import torch.nn.functional as F

from support import check
from torch_metalops._selftest.samples import edge_values


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_log_sigmoid_and_its_gradient(dtype):
    def both(x):
        y = F.logsigmoid(x.t())
        return y, torch.autograd.grad(y, x, torch.full_like(y, 2))

    x = torch.cat([edge_values(dtype)[:-1], torch.randn(100).to(dtype)]).view(4, 32)
    check(both, x.requires_grad_())
