"""Resizing as OpenCV's INTER_AREA does."""

import math

import torch
from torch import Tensor

from ..precision import widened

# OpenCV leaves out an input of which no more than this lies in the output's cell.
_MIN_OVERLAP = 1e-3


def _area_taps(size: int, resized: int, step: float) -> tuple[Tensor, Tensor]:
    """For each output, the inputs that its cell covers, and their shares of it."""
    begin = torch.arange(resized, dtype=torch.float64, device="cpu")[:, None] * step
    end = (begin + step).clamp_max(size)
    inputs = begin.floor() + torch.arange(math.ceil(step) + 1, device="cpu")
    overlap = (inputs + 1).minimum(end) - inputs.maximum(begin)
    return inputs, overlap.where(overlap > _MIN_OVERLAP, 0) / (end - begin)


def _two_taps(resized: int, step: float, scale: float) -> tuple[Tensor, Tensor]:
    """If either axis grows, an output has two inputs along both."""
    outputs = torch.arange(resized, dtype=torch.float64, device="cpu")[:, None]
    first = (outputs * step).floor()
    share = (outputs + 1 - (first + 1) * scale).clamp_min(0).float().frac()
    return torch.cat([first, first + 1], 1), torch.cat([1 - share, share], 1)


def inter_area(
    self: Tensor, output_size: list[int], scales_h: float | None = None, scales_w: float | None = None
) -> Tensor:
    """The taps are found on the host, in float64: rounding decides which input an output starts at."""
    like = torch.ops.aten._upsample_inter_area2d(self.to("meta"), output_size, scales_h, scales_w)  # checks them
    if not (self.is_floating_point() or self.dtype == torch.uint8):
        raise NotImplementedError(f"inter-area resizing is not implemented for {self.dtype}")
    if like.shape == self.shape:
        return torch.empty_like(like, device=self.device).copy_(self)
    scales = [
        given if given and given > 0 else like.shape[dim] / self.shape[dim]
        for dim, given in ((2, scales_h), (3, scales_w))
    ]
    result = widened(self)
    for dim, scale in (3, scales[1]), (2, scales[0]):
        size, resized = self.shape[dim], like.shape[dim]
        inputs, weights = (
            _area_taps(size, resized, 1 / scale) if max(scales) <= 1 else _two_taps(resized, 1 / scale, scale)
        )
        weights = weights.float().to(self.device)  # as on the CPU, even for float64
        taps = result.movedim(dim, -1)[..., inputs.long().clamp_max(size - 1).to(self.device)]
        result = (taps.where(weights != 0, 0) * weights).sum(-1).movedim(-1, dim)
    result = result if self.is_floating_point() else result + 0.5
    return torch.empty_like(like, device=self.device).copy_(result)
