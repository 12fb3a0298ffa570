"""The forward derivatives of glu(a, b) = a * sigmoid(b), and of its gradient."""

import torch
from torch import Tensor

from ..precision import widened


def glu_jvp(glu: Tensor, x: Tensor, dx: Tensor, dim: int) -> Tensor:
    gate = widened(x).chunk(2, dim)[1].sigmoid()
    da, db = dx.chunk(2, dim)
    return (da * gate + glu * (1 - gate) * db).to(x.dtype)


def glu_backward_jvp(grad_x: Tensor, grad: Tensor, x: Tensor, dgrad: Tensor, dx: Tensor, dim: int) -> Tensor:
    """The gradients are grad_a = grad * gate and grad_b = grad_a * a * (1 - gate)."""
    (a, b), (da, db), grad_a = widened(x).chunk(2, dim), dx.chunk(2, dim), widened(grad_x).chunk(2, dim)[0]
    gate = b.sigmoid()
    dgrad_a = dgrad * gate + grad_a * (1 - gate) * db
    dgrad_b = (dgrad_a * a + grad_a * (da - a * gate * db)) * (1 - gate)
    return torch.cat([dgrad_a, dgrad_b], dim).to(x.dtype)
