from functools import partial

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check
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


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("function", [F.gelu, partial(F.gelu, approximate="tanh"), F.silu, F.mish])
def test_every_half_value_is_within_a_last_place(function, dtype):
    def both(x):
        y = function(x.requires_grad_())
        return [t.detach().cpu().to(dtype) for t in (y, *torch.autograd.grad(y, x, torch.ones_like(y)))]

    x = torch.arange(2**16).to(torch.int16).view(dtype)
    x = x[x.abs() < 1e12]  # beyond it, the cube overflows in float32
    torch.testing.assert_close(both(x.to(DEVICE)), both(x.double()), rtol=torch.finfo(dtype).eps, atol=1e-6)


def test_gelu_in_float32_is_as_near_as_a_sum_with_erf():
    x = torch.linspace(-30, 30, 60001)
    check(lambda x: (F.gelu(x), torch.ops.aten.gelu_backward(torch.ones_like(x), x)), x, rtol=3e-7, atol=3e-7)
