"""Bags of embeddings, as a lookup and a reduction by index."""

import torch
from torch import Tensor

from ..precision import widened

_SUM, _MEAN, _MAX = range(3)


def bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = _SUM,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Also returns each index's bag, each bag's size, and for a maximum the table's row that won, or -1.

    Padding, and indices past the last offset, go to a spare bag after the others.
    """
    torch._check(indices.dim() == offsets.dim() == 1, lambda: "embedding_bag: indices and offsets must be vectors")
    torch._check(
        len(offsets) >= include_last_offset, lambda: "include_last_offset: number of offset should be at least 1"
    )
    torch._check(
        {indices.dtype, offsets.dtype} <= {torch.int32, torch.int64},
        lambda: f"embedding_bag: indices and offsets must be int32 or int64, got {indices.dtype} and {offsets.dtype}",
    )
    if per_sample_weights is not None:
        torch._check(mode == _SUM, lambda: "embedding_bag: per_sample_weights only supported with mode='sum'")
        torch._check(
            per_sample_weights.dtype == weight.dtype and per_sample_weights.shape == indices.shape,
            lambda: "embedding_bag: per_sample_weights must have the same type as weight, and the shape of indices",
        )
    count, bags = len(indices), len(offsets) - include_last_offset
    ordered = (offsets[:1] == 0).all() & (offsets[1:] >= offsets[:-1]).all() & (offsets[-1:] <= count).all()
    torch._assert_async(ordered, "embedding_bag: offsets must rise from 0 to at most the number of indices")
    torch._assert_async(((indices >= 0) & (indices < len(weight))).all(), "embedding_bag: index out of range")
    indices = indices.long().clamp(0, len(weight) - 1)
    positions = torch.arange(count, device=indices.device)
    owners = (torch.searchsorted(offsets.long().contiguous(), positions, right=True) - 1).clamp_min(0)
    owners = owners.masked_fill(indices == padding_idx, bags)
    sizes = owners.new_zeros(bags + 1).index_add_(0, owners, torch.ones_like(owners))[:bags]
    rows = widened(weight.index_select(0, indices))
    totals = rows.new_zeros(bags + 1, weight.shape[1])
    winners = owners.new_zeros(0)
    if mode == _MAX:
        destinations = owners[:, None].expand_as(rows)
        totals.scatter_reduce_(0, destinations, rows, "amax", include_self=False)
        candidates = torch.where(rows == totals[owners], positions[:, None], count)
        first = owners.new_full(totals.shape, count).scatter_reduce_(0, destinations, candidates, "amin")
        winners = torch.cat([indices, indices.new_full((1,), -1)])[first[:bags]]
    else:
        totals.index_add_(0, owners, rows if per_sample_weights is None else rows * per_sample_weights[:, None])
    result = totals[:bags] / sizes.clamp_min(1)[:, None] if mode == _MEAN else totals[:bags]
    return result.to(weight.dtype, copy=True), owners, sizes, winners


def _by_index(grad: Tensor, owners: Tensor) -> Tensor:
    """The gradient of each index's bag. The spare bag's is zero."""
    return torch.cat([grad, grad.new_zeros(1, grad.shape[1])]).index_select(0, owners)


def bag_backward(
    grad: Tensor,
    indices: Tensor,
    offsets: Tensor,
    offset2bag: Tensor,
    bag_size: Tensor,
    maximum_indices: Tensor,
    num_weights: int,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Tensor | None,
    padding_idx: int = -1,
) -> Tensor:
    if mode == _MAX:
        totals = grad.new_zeros(num_weights, grad.shape[1])
        return totals.scatter_add_(0, maximum_indices.clamp_min(0), grad.masked_fill(maximum_indices < 0, 0))
    rows = _by_index(grad / bag_size.clamp_min(1)[:, None] if mode == _MEAN else grad, offset2bag)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights[:, None]
    result: Tensor = torch.ops.aten.embedding_backward(
        rows, indices, num_weights, padding_idx, scale_grad_by_freq, sparse
    )
    return result


def bag_weights_backward(
    grad: Tensor, weight: Tensor, indices: Tensor, offsets: Tensor, offset2bag: Tensor, mode: int, padding_idx: int = -1
) -> Tensor:
    return (widened(_by_index(grad, offset2bag)) * weight.index_select(0, indices)).sum(1).to(grad.dtype)
