"""Distinct values, as the runs of equal neighbours after a sort."""

import torch
from torch import Tensor

_Triple = tuple[Tensor, Tensor, Tensor]


def _runs(items: Tensor, inverse: bool, counts: bool, order: Tensor | None = None) -> _Triple:
    """Along the first dimension. `order` says where each item was before it was sorted."""
    differs = items[1:] != items[:-1]
    differs = differs.flatten(1).any(1) if items.dim() > 1 else differs
    is_first = torch.cat([differs.new_ones(min(len(items), 1)), differs])
    firsts = is_first.nonzero().squeeze(1)
    runs = is_first.cumsum(0) - 1 if inverse else firsts.new_empty(0)
    if inverse and order is not None:
        runs = torch.empty_like(runs).index_copy_(0, order, runs)
    lengths = firsts.diff(append=firsts.new_full((1,), len(items))) if counts else firsts.new_empty(0)
    return items.index_select(0, firsts), runs, lengths


def with_counts(
    self: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> _Triple:
    items, order = self.flatten().sort()
    values, runs, lengths = _runs(items, return_inverse, return_counts, order)
    return values, runs.view(self.shape) if return_inverse else runs, lengths


def without_counts(self: Tensor, sorted: bool = True, return_inverse: bool = False) -> tuple[Tensor, Tensor]:
    return with_counts(self, sorted, return_inverse)[:2]


def along(
    self: Tensor, dim: int, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> _Triple:
    """Like the CPU's, it gives all three results whichever are asked for."""
    items = self.movedim(dim, 0)
    order = torch.arange(len(items), device=self.device)
    for column in reversed(items.unsqueeze(-1).flatten(1).unbind(1)):
        order = order[column[order].argsort(stable=True)]
    values, runs, lengths = _runs(items[order], True, True, order)
    return values.movedim(0, dim), runs, lengths


def consecutive_along(self: Tensor, dim: int, return_inverse: bool = False, return_counts: bool = False) -> _Triple:
    values, runs, lengths = _runs(self.movedim(dim, 0), True, True)
    return values.movedim(0, dim), runs, lengths


def consecutive(
    self: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> _Triple:
    if dim is not None and (dim, self.dim()) != (0, 1):
        return consecutive_along(self, dim)
    values, runs, lengths = _runs(self.flatten(), return_inverse, return_counts)
    return values, runs.view(self.shape) if return_inverse else runs, lengths
