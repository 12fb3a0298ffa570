"""Histograms."""

import math
from typing import Any

import torch

from ..precision import widened


def _points(self: torch.Tensor, axes: int) -> torch.Tensor:
    """A row for each axis."""
    torch._check(self.dim() >= 2, lambda: "torch.histogramdd: input tensor should have at least 2 dimensions")
    if not self.is_floating_point():
        raise NotImplementedError(f"histogram is not implemented for {self.dtype}")
    torch._check(self.shape[-1] == axes, lambda: f"torch.histogramdd: expected bins for {self.shape[-1]} dimensions")
    return self.flatten(0, -2).t().contiguous()


def _even_edges(values: torch.Tensor, bins: int, limits: list[float] | None) -> torch.Tensor:
    torch._check(bins > 0, lambda: f"torch.histogram(): bins must be > 0, but got {bins}")
    if limits or not len(values):
        start, end = limits or (0, 1)
        valid = math.isfinite(start) and math.isfinite(end) and start <= end
        torch._check(valid, lambda: f"torch.histogram: the range [{start}, {end}] must be finite and in order")
        margin = 0.5 * (start == end)
        return torch.linspace(start - margin, end + margin, bins + 1, dtype=values.dtype, device=values.device)
    low, high = widened(values).aminmax()
    torch._assert_async(low.isfinite() & high.isfinite(), "torch.histogram: the range of the input is not finite")
    margins = 0.5 * (low == high)
    shares = torch.arange(bins + 1, dtype=low.dtype, device=low.device) / bins
    return torch.lerp(low - margins, high + margins, shares).to(values.dtype)


def even_edges(
    self: torch.Tensor, bins: list[int], *, range: list[float] | None = None, **_: object
) -> list[torch.Tensor]:
    points = _points(self, len(bins))
    torch._check(range is None or len(range) == 2 * len(bins), lambda: "torch.histogramdd: range needs two per axis")
    return [_even_edges(points[axis], count, range and range[2 * axis :][:2]) for axis, count in enumerate(bins)]


def between_edges(
    self: torch.Tensor, bins: list[torch.Tensor], *, weight: torch.Tensor | None = None, density: bool = False
) -> torch.Tensor:
    """A bin holds its left edge, and the last one its right edge too."""
    points = _points(self, len(bins))
    if not all(edges.dim() == 1 and len(edges) > 1 and edges.dtype == self.dtype for edges in bins):
        raise RuntimeError(f"torch.histogramdd: each dimension needs a vector of two or more {self.dtype} edges")
    if weight is not None and (weight.dtype, torch.atleast_1d(weight).shape) != (self.dtype, self.shape[:-1]):
        raise RuntimeError(f"torch.histogramdd: weight should be {self.dtype} of size {list(self.shape[:-1])}")
    wide = torch.promote_types(self.dtype, torch.float32)
    places = points.new_zeros(points.shape[1], dtype=torch.int64)
    amounts = torch.ones_like(places, dtype=torch.int32) if weight is None else weight.flatten().to(wide)
    volumes = points.new_ones((), dtype=wide)
    for values, edges in zip(points, bins, strict=True):
        following = torch.searchsorted(edges.contiguous(), values, right=True)
        places = places * (len(edges) - 1) + (following - 1).clamp(0, len(edges) - 2)
        amounts = amounts.where((values >= edges[0]) & (values <= edges[-1]), 0)
        volumes = volumes.unsqueeze(-1) * edges.to(wide).diff()
    totals = amounts.new_zeros(volumes.numel()).index_add_(0, places, amounts).view(volumes.shape).to(wide)
    return (totals / totals.sum() / volumes if density else totals).to(self.dtype)


def in_even_bins(
    self: torch.Tensor, bins: list[int], *, range: list[float] | None = None, **options: Any
) -> torch.Tensor:
    return between_edges(self, even_edges(self, bins, range=range), **options)


def histogram(
    self: torch.Tensor,
    bins: torch.Tensor | int = 100,
    *,
    range: list[float] | None = None,
    weight: torch.Tensor | None = None,
    density: bool = False,
) -> tuple[torch.Tensor, torch.Tensor]:
    points = self.reshape(-1, 1)
    edges = even_edges(points, [bins], range=range)[0] if isinstance(bins, int) else bins.clone()
    return between_edges(points, [edges], weight=weight if weight is None else weight.flatten(), density=density), edges
