"""Histograms."""

import math

import torch


def histc(self: torch.Tensor, bins: int = 100, min: float = 0, max: float = 0) -> torch.Tensor:
    """Takes integers too, as CUDA does: mixtures of experts count their tokens with it."""
    torch._check(bins > 0, lambda: f"torch.histc: bins must be > 0, but got {bins}")
    if self.dtype == torch.bool:
        raise NotImplementedError("\"histc\" not implemented for 'Bool'")
    torch._check(
        math.isfinite(min) and math.isfinite(max), lambda: f"torch.histc: range of [{min}, {max}] is not finite"
    )
    torch._check(min <= max, lambda: "torch.histc: max must be larger than min")
    values = self.flatten().to(
        torch.promote_types(self.dtype, torch.float32) if self.is_floating_point() else torch.int64
    )
    low: torch.Tensor | float = min
    high: torch.Tensor | float = max
    if min == max and len(values):
        least, greatest = values.aminmax()
        torch._assert_async(least.isfinite() & greatest.isfinite(), "torch.histc: the range of the input is not finite")
        margin = (least == greatest).to(values.dtype)
        low, high = least - margin, greatest + margin
    inside = (values >= low) & (values <= high)
    scaled = (values - low) * bins
    places = scaled / (high - low) if self.is_floating_point() else scaled // (high - low)
    places = places.where(inside, 0).long().clamp(0, bins - 1)
    return places.new_zeros(bins).index_add_(0, places, inside.long()).to(self.dtype)
