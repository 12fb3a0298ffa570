import pytest
import torch
import torch.nn.functional as F

from support import check
from torch_metalops._cli.selftest.samples import edge_values


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_log_sigmoid_and_its_gradient(dtype):
    def both(x):
        y = F.logsigmoid(x.t())
        return y, torch.autograd.grad(y, x, torch.full_like(y, 2))

    x = torch.cat([edge_values(dtype)[:-1], torch.randn(100).to(dtype)]).view(4, 32)
    check(both, x.requires_grad_())


def test_forward_derivatives_of_glu():
    def both(x, dx):
        gradient = torch.func.grad(lambda x: F.glu(x, 0).sin().sum())
        return torch.func.jvp(F.glu, (x,), (dx,)), torch.func.jvp(gradient, (x,), (dx,))

    check(both, *torch.randn(2, 4, 6))
