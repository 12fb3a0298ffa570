"""Between jagged rows and a padded batch. PyTorch builds the other ops of jagged tensors from these and dense ones."""

import torch
from torch import Tensor


def _only(offsets: list[Tensor]) -> Tensor:
    torch._check(len(offsets) == 1 and offsets[0].dim() == 1, lambda: "Only one jagged dimension is supported")
    return offsets[0].long()


def to_padded(values: Tensor, offsets: list[Tensor], max_lengths: list[int], padding_value: float = 0.0) -> Tensor:
    bounds = _only(offsets)
    if not (values.is_floating_point() or values.is_complex() or values.dtype == torch.bool):
        limits = torch.iinfo(values.dtype)  # for an extreme, PyTorch pads with infinity
        padding_value = int(min(max(padding_value, limits.min), limits.max))
    rows = bounds[:-1, None] + torch.arange(max_lengths[0], device=values.device)
    if not len(values):
        return values.new_full((*rows.shape, *values.shape[1:]), padding_value)
    outside = rows >= bounds[1:, None]
    return values[rows.masked_fill(outside, 0)].masked_fill_(
        outside.view(*rows.shape, *[1] * (values.dim() - 1)), padding_value
    )


def from_padded(padded: Tensor, offsets: list[Tensor], total: int | None = None) -> Tensor:
    bounds = _only(offsets)
    rows = torch.arange(int(bounds[-1]) if total is None else total, device=padded.device)
    items = torch.searchsorted(bounds[1:].contiguous(), rows, right=True)
    return padded[items, rows - bounds[items]]
