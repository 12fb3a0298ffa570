"""Floats taken apart by their bits, which a GPU can't flush to zero."""

import torch

from ..precision import widened


def frexp(self: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    torch._check(self.is_floating_point(), lambda: "torch.frexp() only supports floating-point dtypes")
    integer, width, bias = (torch.int64, 52, 1023) if self.dtype == torch.float64 else (torch.int32, 23, 127)
    x = widened(self)
    bits, fraction = x.view(integer), (1 << width) - 1
    size = bits & torch.iinfo(integer).max
    # A subnormal is its fraction, as a whole number, times 2^(1 - bias - width).
    subnormal = size <= fraction
    normal = torch.where(subnormal, size.to(x.dtype).view(integer), size)
    exponent = (normal >> width) - (bias - 1) - subnormal * (bias + width - 1)
    mantissa = (normal & fraction | (bias - 1) << width | bits ^ size).view(x.dtype)
    ordinary = (size != 0) & x.isfinite()
    return mantissa.where(ordinary, x).to(self.dtype), exponent.where(ordinary, 0).int()
