"""Reductions of consecutive slices, as reductions by index."""

import math

import torch
from torch import Tensor

from ..precision import widened

# For each: its name in scatter_reduce, and its identity.
_REDUCTIONS = {
    "sum": ("sum", 0),
    "mean": ("sum", 0),
    "prod": ("prod", 1),
    "max": ("amax", -math.inf),
    "amax": ("amax", -math.inf),
    "min": ("amin", math.inf),
    "amin": ("amin", math.inf),
}


class _Segments:
    """Elements outside every segment go to a spare one after the others."""

    def __init__(self, data: Tensor, lengths: Tensor | None, offsets: Tensor | None, axis: int) -> None:
        if not data.is_floating_point():
            raise NotImplementedError(f"segment_reduce is not implemented for {data.dtype}")
        if offsets is None:
            if lengths is None:
                raise RuntimeError("segment_reduce(): Either lengths or offsets must be defined.")
            offsets = torch.nn.functional.pad(lengths.cumsum(-1), (1, 0))
        self.size, self.axis = data.size(axis), axis % data.dim()
        if self.axis != offsets.dim() - 1 or offsets.shape[:-1] != data.shape[: self.axis]:
            raise RuntimeError("segment_reduce(): Expected axis to be the last dimension of lengths or offsets")
        self.offsets, self.count = offsets.long().contiguous(), offsets.shape[-1] - 1
        places = torch.arange(self.size, device=data.device).expand(*offsets.shape[:-1], -1).contiguous()
        owners = torch.searchsorted(self.offsets, places, right=True) - 1
        inner = (..., *[None] * (data.dim() - offsets.dim()))
        self.owners = owners.where(owners >= 0, self.count)[inner].expand_as(data)
        self.lengths = self.offsets.diff()[inner]

    def reduce(self, values: Tensor, how: str, initial: float) -> Tensor:
        sizes = [self.count + 1 if dim == self.axis else size for dim, size in enumerate(values.shape)]
        totals = values.new_full(sizes, initial).scatter_reduce_(self.axis, self.owners, values, how)
        return totals.narrow(self.axis, 0, self.count)

    def broadcast(self, totals: Tensor) -> Tensor:
        """Each element's segment's value. The spare one's is zero."""
        padding = (0, 0) * (totals.dim() - 1 - self.axis) + (0, 1)
        return torch.nn.functional.pad(totals, padding).gather(self.axis, self.owners)


def reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: float | None = None,
) -> Tensor:
    torch._check(indices is None, lambda: "segment_reduce(): indices based reduction is not supported yet.")
    torch._check(reduce in _REDUCTIONS, lambda: f"reduce must be one of {', '.join(_REDUCTIONS)}, got {reduce}")
    segments = _Segments(data, lengths, offsets, axis)
    if offsets is None and not unsafe:
        fits = (segments.lengths >= 0).all() & (segments.offsets[..., -1] == segments.size).all()
        torch._assert_async(fits, "segment_reduce: lengths must not be negative, and must add up to the size of data")
    how, identity = _REDUCTIONS[reduce]
    totals = segments.reduce(widened(data), how, identity if initial is None else initial)
    if reduce == "mean":
        totals = totals / (segments.lengths if initial is None else segments.lengths.clamp_min(1))
    return totals.to(data.dtype).contiguous()


def reduce_backward(
    grad: Tensor,
    output: Tensor,
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    initial: float | None = None,
) -> Tensor:
    segments, values = _Segments(data, lengths, offsets, axis), widened(data)
    result = segments.broadcast(widened(grad) / segments.lengths if reduce == "mean" else widened(grad))
    if reduce == "prod":
        zero = values == 0
        factors = values.masked_fill(zero, 1)
        others = segments.broadcast(segments.reduce(factors, "prod", 1 if initial is None else initial)) / factors
        result = result * others.where(segments.broadcast(segments.reduce(zero.int(), "sum", 0)) <= zero, 0)
    elif reduce not in ("sum", "mean"):
        won = (data == segments.broadcast(output)) | data.isnan()
        ties = segments.broadcast(segments.reduce(won.int(), "sum", 0))
        # The CPU shares only a positive gradient among ties.
        result = torch.where(result > 0, result / ties, result).where(won, 0)
    return result.to(data.dtype)
