"""The coordinates of a matrix's triangles."""

from typing import Any

import torch


def _lower_count(row: int, col: int, offset: int) -> int:
    def triangle(side: int) -> int:
        return max(side, 0) * (side + 1) // 2

    # Row r has clamp(r + offset + 1, 0, col) elements.
    return triangle(row + offset) - triangle(offset) - triangle(row + offset - col) + triangle(offset - col)


def _triangle(lower: bool, row: int, col: int, offset: int, options: dict[str, Any]) -> torch.Tensor:
    torch._check(row >= 0 and col >= 0, lambda: f"row and col must be non-negative, got {row} and {col}")
    dtype, device = options.get("dtype") or torch.int64, options["device"]
    if dtype == torch.bool:
        raise NotImplementedError('"tril_indices" and "triu_indices" not implemented for \'Bool\'')
    diagonals = torch.arange(col, device=device) - torch.arange(row, device=device)[:, None]
    count = _lower_count(row, col, offset) if lower else row * col - _lower_count(row, col, offset - 1)
    inside = diagonals <= offset if lower else diagonals >= offset
    return torch.nonzero_static(inside, size=count).t().contiguous().to(dtype)


def tril_indices(row: int, col: int, offset: int = 0, **options: Any) -> torch.Tensor:
    return _triangle(True, row, col, offset, options)


def triu_indices(row: int, col: int, offset: int = 0, **options: Any) -> torch.Tensor:
    return _triangle(False, row, col, offset, options)
