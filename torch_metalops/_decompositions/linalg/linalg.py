"""Linear algebra besides matrix products."""

import math

import torch

from ..precision import widened


def cross(self: torch.Tensor, other: torch.Tensor, *, dim: int = -1) -> torch.Tensor:
    if self.dim() != other.dim() or self.size(dim) != 3 or other.size(dim) != 3 or self.dtype != other.dtype:
        raise RuntimeError(f"linalg.cross: inputs must have one dtype and rank, and length 3 in dimension {dim}")
    if self.dtype == torch.bool:
        raise NotImplementedError("linalg.cross is not implemented for torch.bool")
    wide = torch.promote_types(self.dtype, torch.float32) if self.is_floating_point() else self.dtype
    a, b = self.to(wide).unbind(dim), other.to(wide).unbind(dim)
    return torch.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], dim).to(self.dtype)


def _full_rank_lstsq(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    tall = a.shape[-2] >= a.shape[-1]
    q, r = torch.linalg.qr(a if tall else a.mH.resolve_conj())
    if (r.diagonal(0, -2, -1) == 0).any() and a.any():
        problem = "torch.linalg.lstsq: the `gels` driver needs an input matrix of full rank"
        raise torch.linalg.LinAlgError(problem)  # type: ignore[attr-defined]
    solve = torch.linalg.solve_triangular
    solution: torch.Tensor = solve(r, q.mH @ b, upper=True) if tall else q @ solve(r.mH, b, upper=False)
    return solution.where(a.any((-2, -1), keepdim=True), 0)


def lstsq(
    self: torch.Tensor, b: torch.Tensor, rcond: float | None = None, *, driver: str | None = None
) -> tuple[torch.Tensor, ...]:
    """`gels` goes by QR, and the other drivers by the SVD. Each returns what it does on the CPU."""
    driver = (driver or "gelsy").lower()
    torch._check(driver in ("gels", "gelsy", "gelsd", "gelss"), lambda: f"torch.linalg.lstsq: no driver `{driver}`")
    torch._check(self.dim() >= 2, lambda: "torch.linalg.lstsq: input must have at least 2 dimensions.")
    torch._check(self.dtype == b.dtype, lambda: "torch.linalg.lstsq: Expected input and other to have the same dtype")
    torch._check(
        b.dim() >= 1 and self.dim() - b.dim() in (0, 1),
        lambda: "torch.linalg.lstsq: other must have as many dimensions as input, or one fewer",
    )
    vector = b.dim() == 1 or b.shape == self.shape[:-1]
    b = b.unsqueeze(-1) if vector else b
    rows, columns = self.shape[-2:]
    torch._check(b.shape[-2] == rows, lambda: "torch.linalg.lstsq: input and other must have the same number of rows")

    residuals, values, rank = (self.new_empty(0, dtype=t) for t in (self.real.dtype, self.real.dtype, torch.int64))
    if driver == "gels":
        solution = _full_rank_lstsq(self, b)
    else:
        u, s, vh = torch.linalg.svd(self, full_matrices=False)
        epsilon = torch.finfo(s.dtype).eps
        kept = s > s[..., :1] * (epsilon * max(rows, columns) if rcond is None else epsilon if rcond < 0 else rcond)
        solution = vh.mH @ (u.mH @ b * s.reciprocal().where(kept, 0).unsqueeze(-1))
        rank, values = kept.sum(-1), values if driver == "gelsy" else s
    if rows > columns and driver != "gelsy" and (driver == "gels" or (rank == columns).all()):
        residuals = (b - self @ solution).abs().square().sum(-2)
    return solution.squeeze(-1) if vector else solution, residuals, rank, values


def matrix_exp(self: torch.Tensor) -> torch.Tensor:
    """exp(A) = exp(A / 2^s)^(2^s), where the norm of A / 2^s is at most 2. Reads the largest s back."""
    torch._check(
        self.dim() >= 2 and self.shape[-2] == self.shape[-1],
        lambda: "linalg.matrix_exp: A must be batches of square matrices",
    )
    torch._check(
        self.is_floating_point() or self.is_complex(),
        lambda: f"linalg.matrix_exp: Expected a floating point or complex tensor as input. Got {self.dtype}",
    )
    if self.numel() == 0 or self.shape[-1] == 1:
        return self.exp()
    a = widened(self)
    norms = a.abs().sum(-2, keepdim=True).amax(-1, keepdim=True)
    squarings = (norms.log2().ceil() - 1).clamp_min(0).where(norms.isfinite(), 0)
    a = a * torch.pow(0.5, squarings).where(norms.isfinite(), math.nan)

    # Taylor's series, as a polynomial in A^4 whose coefficients are cubics in A.
    square = a @ a
    powers, fourth = (torch.eye(a.shape[-1], dtype=a.dtype, device=a.device), a, square, square @ a), square @ square
    result = torch.zeros_like(square)
    for first in reversed(range(0, 16 if norms.dtype == torch.float32 else 24, 4)):
        result = result @ fourth
        for k in reversed(range(4)):
            result.add_(powers[k], alpha=1 / math.factorial(first + k))
    for done in range(int(squarings.max())):
        result = (result @ result).where(squarings > done, result)
    return result.to(self.dtype)
