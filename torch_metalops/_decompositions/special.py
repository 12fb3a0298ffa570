"""Special functions."""

import math

import torch
from numpy.polynomial import Polynomial

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_DIRECT_TERMS = 12


def _zeta(s: int, x: torch.Tensor) -> torch.Tensor:
    """The sum of (x + k)^-s over k >= 0, for x >= 0: its first terms, and Euler and Maclaurin's formula."""
    total: torch.Tensor = (x.unsqueeze(-1) + torch.arange(_DIRECT_TERMS, device=x.device)).pow(-s).sum(-1)
    inverse = (x + _DIRECT_TERMS).reciprocal()
    square, series = inverse * inverse, torch.zeros_like(x)
    for k, number in reversed(list(enumerate(_BERNOULLI, 1))):
        series = (series + number * math.comb(s + 2 * k - 2, 2 * k - 1) / (2 * k)) * square
    return total + inverse.pow(s - 1) * (1 / (s - 1) + inverse / 2 + series)


def polygamma(n: int, self: torch.Tensor) -> torch.Tensor:
    """The nth derivative of digamma; below 0, that of digamma(1 - x) - pi cot(pi x)."""
    if n < 0:
        raise RuntimeError("polygamma(n, x) does not support negative n.")
    if n == 0:
        return self.digamma()
    dtype = torch.result_type(self, 1.0)
    x = self.to(torch.promote_types(dtype, torch.float32))
    size = _zeta(n + 1, torch.where(x < 0, 1 - x, x)) * float(math.factorial(n))
    # Each derivative of cot(pi x) is a polynomial in it.
    derivative = Polynomial([0, math.pi])
    for _ in range(n):
        derivative = derivative.deriv() * Polynomial([-math.pi, 0, -math.pi])
    cotangent = (math.pi * (x - x.round())).tan().reciprocal()
    reflection = torch.full_like(x, derivative.coef[-1])
    for coefficient in reversed(derivative.coef[:-1].tolist()):
        reflection = reflection * cotangent + coefficient
    return torch.where(x < 0, -size - reflection, size if n % 2 else -size).to(dtype)
