"""Linear algebra besides matrix products."""

import torch


def cross(self: torch.Tensor, other: torch.Tensor, *, dim: int = -1) -> torch.Tensor:
    if self.dim() != other.dim() or self.size(dim) != 3 or other.size(dim) != 3 or self.dtype != other.dtype:
        raise RuntimeError(f"linalg.cross: inputs must have one dtype and rank, and length 3 in dimension {dim}")
    if self.dtype == torch.bool:
        raise NotImplementedError("linalg.cross is not implemented for torch.bool")
    wide = torch.promote_types(self.dtype, torch.float32) if self.is_floating_point() else self.dtype
    a, b = self.to(wide).unbind(dim), other.to(wide).unbind(dim)
    return torch.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], dim).to(self.dtype)


def solve_triangular(
    self: torch.Tensor, other: torch.Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> torch.Tensor:
    """By substitution, with a launch or two for each row."""
    if min(self.dim(), other.dim()) < 2 or not self.shape[-2] == self.shape[-1] == other.shape[-2 if left else -1]:
        raise RuntimeError(f"linalg.solve_triangular: cannot solve {list(self.shape)} with {list(other.shape)}")
    if not left:
        return solve_triangular(self.mT, other.mT, upper=not upper, unitriangular=unitriangular).mT
    if other.dtype not in (torch.float32, torch.float64):
        raise NotImplementedError(f"linalg.solve_triangular is not implemented for {other.dtype}")
    batch, size = torch.broadcast_shapes(self.shape[:-2], other.shape[:-2]), self.shape[-1]
    solution = other.new_empty(*batch, *other.shape[-2:]).copy_(other)
    for i in reversed(range(size)) if upper else range(size):
        row, rest = solution[..., i, None, :], slice(i) if upper else slice(i + 1, None)
        if not unitriangular:
            row /= self[..., i, i, None, None]
        solution[..., rest, :].addcmul_(self[..., rest, i, None], row, value=-1)
    return solution
