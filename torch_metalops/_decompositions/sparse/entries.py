"""What the sparse ops share: making tensors from their entries, and matching the entries of two."""

from collections.abc import Sequence

import torch
from torch import Tensor

aten = torch.ops.aten


def coo(indices: Tensor, values: Tensor, size: Sequence[int], coalesced: bool = False) -> Tensor:
    options = {"dtype": values.dtype, "layout": torch.sparse_coo, "device": values.device, "is_coalesced": coalesced}
    made: Tensor = aten._sparse_coo_tensor_with_dims_and_tensors(
        len(indices), values.dim() - 1, size, indices, values, **options
    )
    return made


def csr(starts: Tensor, columns: Tensor, values: Tensor, size: Sequence[int]) -> Tensor:
    options = {"dtype": values.dtype, "layout": torch.sparse_csr, "device": values.device}
    made: Tensor = aten._sparse_compressed_tensor_unsafe(starts, columns, values, size, **options)
    return made


def as_coo(tensor: Tensor) -> Tensor:
    return tensor if tensor.is_sparse else tensor.to_sparse()


def keys(indices: Tensor, size: Sequence[int]) -> Tensor:
    """Each entry's place, if the dimensions that `indices` has were flattened."""
    flat = indices.new_zeros(indices.shape[1])
    for row, length in zip(indices, size, strict=False):
        flat = row.add(flat, alpha=length)
    return flat


def join(wanted: Tensor, ordered: Tensor) -> tuple[Tensor, Tensor]:
    """The positions of every pair of equal numbers. `ordered` is sorted."""
    wanted, ordered = wanted.contiguous(), ordered.contiguous()
    first = torch.searchsorted(ordered, wanted)
    counts = torch.searchsorted(ordered, wanted, right=True) - first
    left = torch.repeat_interleave(counts)
    return left, torch.arange(len(left), device=left.device) + (first + counts - counts.cumsum(0))[left]


def values_at(tensor: Tensor, indices: Tensor) -> Tensor:
    """Those of a dense or COO tensor, with zero where it has no entry."""
    if not tensor.is_sparse:
        return tensor[tuple(indices)] if len(indices) else tensor.expand(indices.shape[1], *tensor.shape).clone()
    torch._check(
        tensor.sparse_dim() == len(indices),
        lambda: f"Expected the same number of sparse dimensions, but got {tensor.sparse_dim()} and {len(indices)}",
    )
    tensor = tensor.coalesce()
    found, own = join(keys(indices, tensor.shape), keys(tensor._indices(), tensor.shape))
    values = tensor._values()
    return values.new_zeros(indices.shape[1], *values.shape[1:]).index_copy_(0, found, values[own])


def write(out: Tensor, result: Tensor) -> Tensor:
    """Gives `out` a result of any layout."""
    torch._check(
        torch.can_cast(result.dtype, out.dtype), lambda: f"Can't convert result type {result.dtype} to {out.dtype}"
    )
    if out.layout == torch.strided:
        return out.resize_(result.shape).copy_(result.to_dense())
    if result.layout != out.layout:
        result = result.to_sparse(layout=out.layout)
    if out.is_sparse:
        return out.sparse_resize_and_clear_(result.shape, result.sparse_dim(), result.dense_dim()).copy_(result)
    return out.resize_as_sparse_(result).copy_(result)


def check_one_device(*tensors: Tensor) -> None:
    devices = sorted({str(tensor.device) for tensor in tensors})
    torch._check(len(devices) == 1, lambda: f"Expected all tensors to be on the same device, but found {devices}")
