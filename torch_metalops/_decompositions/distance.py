"""Distances between all pairs of rows. These hold every pair's difference in memory at once."""

import math

import torch


def _differences(x1: torch.Tensor, x2: torch.Tensor) -> torch.Tensor:
    return x1.unsqueeze(-2) - x2.unsqueeze(-3)


def cdist(x1: torch.Tensor, x2: torch.Tensor, p: float, compute_mode: int | None) -> torch.Tensor:
    if x1.dtype not in (torch.float32, torch.float64):
        raise NotImplementedError(f"cdist is not implemented for {x1.dtype}")
    if x1.shape[-1] != x2.shape[-1]:
        raise RuntimeError(f"X1 and X2 must have the same number of columns. X1: {x1.shape[-1]} X2: {x2.shape[-1]}")
    distances: torch.Tensor = torch.linalg.vector_norm(_differences(x1, x2), p, -1)
    return distances


def cdist_backward(
    grad: torch.Tensor, x1: torch.Tensor, x2: torch.Tensor, p: float, distances: torch.Tensor
) -> torch.Tensor:
    gaps, distances = _differences(x1, x2), distances.unsqueeze(-1)
    if p == 0:
        return torch.zeros_like(gaps).sum(-2)
    slopes = gaps.abs() == distances if p == math.inf else (gaps.abs() / distances) ** (p - 1)
    return torch.where(gaps == 0, 0, gaps.sign() * slopes * grad.unsqueeze(-1)).sum(-2)
