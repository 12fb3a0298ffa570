"""Element-wise ops, masks and sums of sparse tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..precision import widened
from .entries import as_coo, check_one_device, coo, join, keys, values_at, write


def coalesce(tensor: Tensor) -> Tensor:
    indices, values = tensor._indices(), tensor._values()
    distinct, slots = keys(indices, tensor.shape).unique(return_inverse=True)
    terms = widened(values) if values.is_floating_point() else values
    sums = terms.new_zeros(len(distinct), *values.shape[1:]).index_add_(0, slots, terms).to(values.dtype)
    return coo(indices.new_empty(len(indices), len(distinct)).index_copy_(1, slots, indices), sums, tensor.shape, True)


def _check_same_shape(name: str, first: Tensor, second: Tensor) -> None:
    check_one_device(first, second)
    torch._check(
        first.shape == second.shape,
        lambda: f"{name}: expected operands of the same size, but got {[*first.shape]} and {[*second.shape]}",
    )


def _add_to_dense(dense: Tensor, sparse: Tensor, alpha: Any, out: Tensor) -> Tensor:
    """In place, this touches only the entries."""
    dtype = torch.promote_types(dense.dtype, sparse.dtype)
    torch._check(torch.can_cast(dtype, out.dtype), lambda: f"Can't convert result type {dtype} to {out.dtype} in add")
    if out is not dense:
        out.resize_(dense.shape).copy_(dense)
    sparse = as_coo(sparse)
    values = (sparse._values() if alpha == 1 else sparse._values().to(dtype) * alpha).to(out.dtype)
    if not sparse.sparse_dim():
        return out.add_(values.sum(0, dtype=out.dtype))
    return out.index_put_(tuple(sparse._indices()), values, accumulate=True) if values.numel() else out


def add(first: Tensor, second: Tensor, *, alpha: Any = 1, out: Tensor) -> Tensor:
    is_allowed = isinstance(second, Tensor) and not (first.is_sparse and second.layout == torch.strided)
    torch._check(is_allowed, lambda: "add(sparse, dense) is not supported. Use add(dense, sparse) instead.")
    _check_same_shape("add", first, second)
    if first.layout == torch.strided:
        return _add_to_dense(first, second, alpha, out)
    if second.layout == torch.strided:
        return _add_to_dense(second * alpha, first, 1, out)
    first, second, dtype = as_coo(first), as_coo(second), torch.promote_types(first.dtype, second.dtype)
    if not first._nnz():
        first = torch.zeros_like(second, dtype=dtype)
    elif not second._nnz():
        second = torch.zeros_like(first, dtype=dtype)
    torch._check(first.sparse_dim() == second.sparse_dim(), lambda: "add: expected the same sparse dimensions")
    values = torch.cat([first._values(), second._values() if alpha == 1 else second._values().to(dtype) * alpha])
    total = coo(torch.cat([first._indices(), second._indices()], 1), values, first.shape)
    return write(out, coalesce(total))


def mul(first: Tensor | complex, second: Tensor | complex, *, out: Tensor) -> Tensor:
    sparse, other = (first, second) if isinstance(first, Tensor) and first.is_sparse else (second, first)
    assert isinstance(sparse, Tensor)
    if isinstance(other, Tensor) and other.is_sparse and not (sparse.dim() and other.dim()):
        sparse, other = (sparse, other.to_dense()) if sparse.dim() else (other, sparse.to_dense())
    if not (isinstance(other, Tensor) and other.dim()):
        return write(out, coo(sparse._indices(), sparse._values() * other, sparse.shape, sparse.is_coalesced()))
    if other.is_sparse:
        _check_same_shape("mul", sparse, other)
        torch._check(sparse.sparse_dim() == other.sparse_dim(), lambda: "mul: expected the same sparse dimensions")
        sparse, other = sparse.coalesce(), other.coalesce()
        left, right = join(keys(sparse._indices(), sparse.shape), keys(other._indices(), sparse.shape))
        products = sparse._values()[left] * other._values()[right]
        return write(out, coo(sparse._indices()[:, left], products, sparse.shape, True))
    check_one_device(sparse, other)
    if (shape := torch.broadcast_shapes(sparse.shape, other.shape)) != sparse.shape:
        sparse = torch.ops.aten._sparse_broadcast_to(sparse, shape)
    products = sparse._values() * values_at(other.expand(shape), sparse._indices())
    return write(out, coo(sparse._indices(), products, shape, sparse.is_coalesced()))


def mask(tensor: Tensor, pattern: Tensor) -> Tensor:
    _check_same_shape("sparse_mask", tensor, pattern)
    return coo(pattern._indices().clone(), values_at(tensor, pattern._indices()), tensor.shape, pattern.is_coalesced())


def project(tensor: Tensor, pattern: Tensor, accumulate_matches: bool = False) -> Tensor:
    """Keeps the tensor's entries, and scales each by whether the pattern has it, or by how often."""
    _check_same_shape("_sparse_mask_projection", tensor, pattern)
    ones = pattern._indices().new_ones(pattern._nnz())
    counts = values_at(coo(pattern._indices(), ones, pattern.shape[: pattern.sparse_dim()]), tensor._indices())
    scales = (counts if accumulate_matches else counts > 0).view(-1, *[1] * tensor.dense_dim()).to(tensor.dtype)
    return coo(tensor._indices().clone(), tensor._values() * scales, tensor.shape, tensor.is_coalesced())


def index_select(tensor: Tensor, dim: int, index: Tensor) -> Tensor:
    check_one_device(tensor, index)
    torch._check_index(index.dim() == 1 and index.dtype == torch.int64, lambda: "index must be a vector of int64")
    length, dim = tensor.size(dim), dim % tensor.dim()
    shape = *tensor.shape[:dim], len(index), *tensor.shape[dim + 1 :]
    if dim >= tensor.sparse_dim():
        return coo(
            tensor._indices().clone(), tensor._values().index_select(dim - tensor.sparse_dim() + 1, index), shape
        )
    is_inside = bool(((index >= -length) & (index < length)).all())
    torch._check_index(is_inside, lambda: f"index_select(): an index is out of range for size {length}")
    ordered, order = index.remainder(max(length, 1)).sort(stable=True)
    own, chosen = join(tensor._indices()[dim], ordered)
    indices = tensor._indices()[:, own]
    indices[dim] = order[chosen]
    return coo(indices, tensor._values()[own], shape)


def sum_backward(grad: Tensor, tensor: Tensor, dims: Sequence[int]) -> Tensor:
    tensor, summed = tensor.coalesce(), {dim % tensor.dim() for dim in dims}
    indices, dense_dims = tensor._indices(), range(tensor.sparse_dim(), tensor.dim())
    values = values_at(grad, indices[[dim for dim in range(len(indices)) if dim not in summed]])
    values = values.reshape(len(values), *(1 if dim in summed else tensor.shape[dim] for dim in dense_dims))
    return coo(indices.clone(), values.expand_as(tensor._values()).contiguous(), tensor.shape, True)


def csr_sum(matrix: Tensor, dims: Sequence[int], keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Tensor:
    torch._check(keepdim, lambda: "reduction operations on CSR tensors with keepdim=False is unsupported")
    torch._check(matrix.dim() == 2, lambda: f"Expected a CSR matrix, but got {matrix.dim()} dimensions")
    entries, shape = matrix.to_sparse(), [*matrix.shape]
    indices = entries._indices().clone()
    for dim in dims or (0, 1):
        indices[dim], shape[dim] = 0, 1
    return coo(indices, entries._values().unsqueeze(1).sum(1, dtype=dtype), shape).to_sparse_csr()
