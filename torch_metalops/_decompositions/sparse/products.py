"""Products of sparse matrices: each entry gathers a dense row, and the rows are summed by index."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..precision import widened
from .entries import as_coo, check_one_device, coo, csr, join, keys, write
from .indices import decompress

# The gathered rows of one pass have about so many elements, which bounds the working memory.
_ELEMENTS_AT_ONCE = 2**24


def _passes(entries: int, width: int) -> Iterator[slice]:
    step = max(_ELEMENTS_AT_ONCE // max(width, 1), 1)
    return (slice(first, first + step) for first in range(0, entries, step))


def _exact(values: Tensor) -> Tensor:
    return widened(values) if values.is_floating_point() else values


def _stacked(indices: Tensor, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The rows and columns of a batch's entries, with its matrices along the diagonal of one."""
    if len(indices) == 2:
        return indices[0], indices[1]
    matrix = keys(indices[:-2], shape)
    return matrix * shape[-2] + indices[-2], matrix * shape[-1] + indices[-1]


def _scattered(rows: Tensor, columns: Tensor, values: Tensor, dense: Tensor, height: int) -> Tensor:
    """The product of the matrix that has these entries with a dense one, before it is rounded."""
    values = _exact(values)
    result = values.new_zeros(height, dense.shape[1])
    for part in _passes(len(values), dense.shape[1]):
        result.index_add_(0, rows[part], dense.index_select(0, columns[part]) * values[part, None])
    return result


def _sampled(rows: Tensor, columns: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """These entries of `left @ right.T`, before they are rounded."""
    result = _exact(left.new_empty(len(rows)))
    for part in _passes(len(rows), left.shape[1]):
        result[part] = (_exact(left.index_select(0, rows[part])) * right.index_select(0, columns[part])).sum(1)
    return result


def _check(first: Tensor, second: Tensor, ranks: range = range(2, 3)) -> None:
    check_one_device(first, second)
    torch._check(
        first.dim() == second.dim() in ranks and (*first.shape[:-2], first.shape[-1]) == second.shape[:-1],
        lambda: f"mat1 and mat2 shapes cannot be multiplied ({[*first.shape]} and {[*second.shape]})",
    )
    torch._check(first.dtype == second.dtype, lambda: f"Expected one dtype, but got {first.dtype} and {second.dtype}")
    for each in (first, second):
        is_plain = each.layout == torch.strided or not each.dense_dim()
        torch._check(is_plain, lambda: "A sparse matrix in a product must have scalar values")


def _product(first: Tensor, second: Tensor) -> Tensor:
    """Of matrices, or batches of them, in any layouts. It is dense, and not yet rounded, if either is."""
    if first.layout == second.layout == torch.strided:
        return first @ second
    if first.layout == torch.strided:
        return _product(as_coo(second).mT, first.mT).mT
    if second.layout != torch.strided:
        return sparse_matmul(as_coo(first), as_coo(second))
    first = as_coo(first)
    rows, columns = _stacked(first._indices(), first.shape)
    sums = _scattered(rows, columns, first._values(), second.flatten(0, -2), math.prod(first.shape[:-1]))
    return sums.view(*first.shape[:-1], second.shape[-1])


def sparse_matmul(first: Tensor, second: Tensor) -> Tensor:
    _check(first, second)
    second = second.coalesce()
    left, right = join(first._indices()[1], second._indices()[0])
    indices = torch.stack([first._indices()[0, left], second._indices()[1, right]])
    return coo(indices, first._values()[left] * second._values()[right], (len(first), second.shape[1])).coalesce()


def addmm(bias: Tensor, first: Tensor, second: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    _check(first, second, range(2, 64))
    check_one_device(bias, first)
    result = _product(first, second)
    result = result if alpha == 1 else result * alpha
    if beta != 0 and bias.layout == torch.strided:
        result = (bias * beta).expand(result.shape) + result
    elif beta != 0:
        result = result + as_coo(bias) * beta
    return result.to(first.dtype).contiguous() if result.layout == torch.strided else result


def addmm_out(bias: Tensor, first: Tensor, second: Tensor, *, out: Tensor, **scales: Any) -> Tensor:
    return write(out, addmm(bias, first, second, **scales))


def addmm_(bias: Tensor, first: Tensor, second: Tensor, **scales: Any) -> Tensor:
    return bias.copy_(addmm(bias, first, second, **scales))


def addmv_out(bias: Tensor, matrix: Tensor, vector: Tensor, *, out: Tensor, **scales: Any) -> Tensor:
    return write(out, addmm(bias[..., None], matrix, vector[:, None], **scales)[:, 0])


def bmm(first: Tensor, second: Tensor) -> Tensor:
    _check(first, second, range(3, 4))
    torch._check(second.layout == torch.strided, lambda: "bmm_sparse: Tensor 'mat2' must be dense")
    return _product(first, second).to(first.dtype)


def sampled_addmm(pattern: Tensor, first: Tensor, second: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    layouts = pattern.layout, first.layout, second.layout
    torch._check(
        layouts == (torch.sparse_csr, torch.strided, torch.strided),
        lambda: f"sampled_addmm: expected a CSR matrix and two strided ones, but got {layouts}",
    )
    _check(first, second, range(2, 64))
    check_one_device(pattern, first)
    batch, shape = first.shape[:-2], (*first.shape[:-1], second.shape[-1])
    torch._check(
        pattern.shape in (shape, shape[-2:]) and pattern.dtype == first.dtype,
        lambda: f"sampled_addmm: expected self to be {first.dtype}{[*shape]}, not {pattern.dtype}{[*pattern.shape]}",
    )
    parts = pattern.crow_indices(), pattern.col_indices(), pattern.values()
    starts, columns, values = (part.expand(*batch, -1).clone(memory_format=torch.contiguous_format) for part in parts)
    sums = _sampled(*_stacked(decompress(starts, columns), shape), first.flatten(0, -2), second.mT.flatten(0, -2))
    sums = sums.view_as(values) * alpha
    return csr(starts, columns, (sums if beta == 0 else sums + values * beta).to(values.dtype), shape)


def sampled_addmm_out(pattern: Tensor, first: Tensor, second: Tensor, *, out: Tensor, **scales: Any) -> Tensor:
    return write(out, sampled_addmm(pattern, first, second, **scales))


def _entries_to_reduce(matrix: Tensor, reduce: str) -> tuple[Tensor, Tensor, Tensor]:
    """Rows, columns, and what each entry is divided by."""
    torch._check(matrix.layout == torch.sparse_csr, lambda: f"Expected a CSR matrix, but got {matrix.layout}")
    torch._check(
        reduce in ("sum", "mean", "amax", "amin", "max", "min"),
        lambda: f"sparse_mm_reduce: reduce must be sum, mean, amax or amin, but is {reduce}",
    )
    rows, columns = decompress(matrix.crow_indices(), matrix.col_indices())
    counts = matrix.crow_indices().diff()[rows] if reduce == "mean" else torch.ones_like(rows)
    return rows, columns, counts


def mm_reduce(matrix: Tensor, dense: Tensor, reduce: str) -> tuple[Tensor, Tensor]:
    """Also gives, for the gradient of an extreme, the first entry that reaches it; or for an empty row, their count."""
    _check(matrix, dense)
    (rows, columns, counts), values = _entries_to_reduce(matrix, reduce), matrix.values()
    if reduce in ("sum", "mean"):
        return _scattered(rows, columns, widened(values) / counts, dense, len(matrix)).to(dense.dtype), rows[:0]
    kind, worst = ("amax", -math.inf) if "max" in reduce else ("amin", math.inf)
    best = widened(dense.new_full((len(matrix), dense.shape[1]), worst))
    winners, numbers = torch.full_like(best, len(rows), dtype=torch.int64), torch.arange(len(rows), device=rows.device)

    def terms() -> Iterator[tuple[slice, Tensor, Tensor]]:
        for part in _passes(len(rows), dense.shape[1]):
            products = dense.index_select(0, columns[part]) * widened(values[part, None])
            yield part, rows[part, None].expand_as(products), products

    for _, places, products in terms():
        best.scatter_reduce_(0, places, products, kind)
    for part, places, products in terms():
        wins = (products == best.gather(0, places)) | products.isnan()
        winners.scatter_reduce_(0, places, numbers[part, None].where(wins, len(rows)), "amin")
    return best.masked_fill_(winners == len(rows), 0).to(dense.dtype), winners


def mm_reduce_backward(
    matrix: Tensor, grad: Tensor, dense: Tensor, reduce: str, winners: Tensor, wanted: list[bool]
) -> tuple[Tensor | None, Tensor | None]:
    (rows, columns, counts), values = _entries_to_reduce(matrix, reduce), widened(matrix.values())
    if reduce in ("sum", "mean") or not len(rows):
        of_values = _sampled(rows, columns, grad, dense) / counts if wanted[0] else None
        of_dense = _scattered(columns, rows, values / counts, grad, len(dense)) if wanted[1] else None
    else:
        is_empty, winners = winners == len(rows), winners.clamp_max(len(rows) - 1)
        sources, grad = columns[winners], widened(grad)
        shares = (grad * dense.gather(0, sources)).masked_fill_(is_empty, 0)
        of_values = torch.zeros_like(values).index_add_(0, winners.flatten(), shares.flatten())
        of_dense = grad.new_zeros(dense.shape).scatter_add_(
            0, sources, (grad * values[winners]).masked_fill_(is_empty, 0)
        )
    if of_values is not None:
        of_values = csr(matrix.crow_indices(), matrix.col_indices(), of_values.to(matrix.dtype), matrix.shape)
    return of_values, None if of_dense is None else of_dense.to(dense.dtype)
