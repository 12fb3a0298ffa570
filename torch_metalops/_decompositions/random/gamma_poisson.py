"""How gamma and Dirichlet draws move with their concentration a, when their quantile is held.

For a density p, that is the integral of p(t) / p(x) |d log p(t) / da| from the draw x to either end of its range.
Each is taken towards the nearer end, over the distance s in log t or logit t.
"""

import torch
from torch import Tensor

from ..precision import widened

# The trapezoid rule over v, where s is in proportion to exp(v - exp(-v)). Its error is below 1e-7.
_FIRST, _LAST, _NODES = -3.0, 18.0, 128


def _with_nodes(*tensors: Tensor) -> list[Tensor]:
    """With a last dimension for the nodes."""
    if not tensors[0].is_floating_point():
        raise NotImplementedError(f"the gradient of a draw is not implemented for {tensors[0].dtype}")
    return [widened(t).unsqueeze(-1) for t in tensors]


def _nodes(rate: Tensor) -> tuple[Tensor, Tensor]:
    """Distances and their weights, for an integrand that changes by e over about 1 / rate."""
    v = torch.linspace(_FIRST, _LAST, _NODES, dtype=rate.dtype, device=rate.device)
    distances = (v - (-v).exp()).exp() / rate
    return distances, distances * ((1 + (-v).exp()) * ((_LAST - _FIRST) / (_NODES - 1)))


def gamma_slope(self: Tensor, output: Tensor) -> Tensor:
    a, x = _with_nodes(self, output)
    distances, weights = _nodes((a - x).abs() + x.sqrt() + 1)
    direction = torch.where(x > a + 1, 1.0, -1.0)
    shift = direction * distances
    density = (a * shift - x * shift.expm1()).exp()
    slope = (density * (x.log() - a.digamma() + shift) * weights).sum(-1, keepdim=True) * direction * x
    return slope.where(x != 0, 0).squeeze(-1).to(self.dtype)


def dirichlet_slope(x: Tensor, alpha: Tensor, total: Tensor) -> Tensor:
    """That of a beta draw, over 1 - x."""
    dtype = x.dtype
    x, a, total = _with_nodes(x, alpha, total)
    distances, weights = _nodes((a - total * x).abs() + (total * x * (1 - x)).sqrt() + 1)
    upwards = x * (total + 2) > a + 1
    # The logarithm of what the far side of x, which is x or 1 - x, is divided by at each distance.
    shrinkage = (torch.where(upwards, 1 - x, x) * (-distances).expm1()).log1p()
    density = (-torch.where(upwards, total - a, a) * distances - total * shrinkage).exp()
    score = x.log() - a.digamma() + total.digamma() - shrinkage - distances.where(~upwards, 0)
    slope = (density * score * weights).sum(-1, keepdim=True) * torch.where(upwards, x, -x)
    return slope.where(x != 0, 0).squeeze(-1).to(dtype)
