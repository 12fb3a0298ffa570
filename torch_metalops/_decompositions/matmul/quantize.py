"""Rounding to a quantised grid in training."""

import torch
from torch import Tensor

from ..precision import widened

_Pair = tuple[Tensor, Tensor]


def per_tensor(self: Tensor, scale: Tensor | float, zero_point: Tensor | int, low: int, high: int) -> _Pair:
    """The rounded values, and which were in range."""
    if not self.is_floating_point():
        raise NotImplementedError(f"fake_quantize is not implemented for {self.dtype}")
    torch._check(low <= high, lambda: "`quant_min` should be less than or equal to `quant_max`.")
    inside = torch.as_tensor((zero_point >= low) & (zero_point <= high)).all()
    if not (isinstance(zero_point, Tensor) and zero_point.is_floating_point()):
        torch._assert_async(inside, "fake_quantize: `zero_point` must be between `quant_min` and `quant_max`.")
    scale = torch.as_tensor(scale, dtype=torch.float32)
    scaled = widened(self) * scale.reciprocal()
    if isinstance(zero_point, Tensor) and zero_point.is_floating_point():
        levels = (scaled + zero_point).round()
    else:
        levels = scaled.round() + zero_point
    # On the CPU, NaN takes the lowest level.
    kept = levels.nan_to_num(low).clamp(low, high)
    return ((kept - zero_point) * scale).to(self.dtype), kept == levels


def per_tensor_if(self: Tensor, scale: Tensor, zero_point: Tensor, enabled: Tensor, low: int, high: int) -> _Pair:
    values, inside = per_tensor(self, scale.reshape(()), zero_point.reshape(()).long(), low, high)
    active = enabled.reshape(()) != 0
    return values.where(active, self), inside | ~active


def per_channel(self: Tensor, scale: Tensor, zero_point: Tensor, axis: int, low: int, high: int) -> _Pair:
    fits = 0 <= axis < self.dim() and scale.shape == zero_point.shape == (self.shape[axis],)
    torch._check(fits, lambda: "fake_quantize: scale and zero_point must be vectors of the size of the axis")
    shape = (-1, *[1] * (self.dim() - 1 - axis))
    return per_tensor(self, scale.reshape(shape), zero_point.reshape(shape), low, high)
