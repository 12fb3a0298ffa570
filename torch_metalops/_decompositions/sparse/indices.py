"""Between the indices of COO and those of the compressed layouts."""

import torch
from torch import Tensor


def compress(rows: Tensor, size: int, *, out_int32: bool = False) -> Tensor:
    torch._check(rows.dim() <= 1, lambda: f"Input is supposed to be a vector, but got {rows.dim()} dimensional tensor.")
    bounds = torch.arange(size + 1, device=rows.device)
    return torch.searchsorted(rows.long().flatten().contiguous(), bounds, out_int32=out_int32)


def decompress(starts: Tensor, columns: Tensor, *, out_int32: bool = False, transpose: bool = False) -> Tensor:
    torch._check(starts.dim() == columns.dim() > 0, lambda: "crow_indices and col_indices must have the same rank")
    places = torch.arange(columns.shape[-1], device=columns.device).expand_as(columns)
    rows = torch.searchsorted(starts[..., 1:].long().contiguous(), places.contiguous(), right=True)
    batch = torch.meshgrid([torch.arange(size, device=columns.device) for size in columns.shape], indexing="ij")[:-1]
    indices = torch.stack([*batch, *((columns, rows) if transpose else (rows, columns))]).flatten(1)
    return indices.to(torch.int32 if out_int32 else torch.int64)


def validate(by_row: bool, starts: Tensor, plain: Tensor, lines: int, size: int, count: int) -> None:
    names = ("crow_indices", "col_indices") if by_row else ("ccol_indices", "row_indices")

    def require(holds: Tensor, rule: str) -> None:
        torch._check(bool(holds.all()), lambda: f"`{rule.format(*names)}` is not satisfied.")

    require(starts[..., 0] == 0, "{0}[..., 0] == 0")
    require(starts[..., -1] == count, "{0}[..., -1] == nnz")
    require((starts.diff() >= 0) & (starts.diff() <= size), "0 <= {0}[..., 1:] - {0}[..., :-1] <= the other size")
    require((plain >= 0) & (plain < size), "0 <= {1} < the size of their dimension")
    places = decompress(starts, plain)[-2].view_as(plain) * size + plain
    require(places.diff() > 0, "{1} are sorted and distinct between two {0}")
