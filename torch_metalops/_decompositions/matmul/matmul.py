"""Matrix products that are other matrix products."""

from typing import Any

import torch


def addbmm(
    self: torch.Tensor, batch1: torch.Tensor, batch2: torch.Tensor, *, beta: float = 1, alpha: float = 1
) -> torch.Tensor:
    """One product, whose inner dimension runs over the batch too."""
    if batch1.dim() != 3 or batch2.dim() != 3 or (len(batch1), batch1.shape[2]) != batch2.shape[:2]:
        raise RuntimeError(f"addbmm cannot multiply batches of size {list(batch1.shape)} and {list(batch2.shape)}")
    return torch.addmm(self, batch1.transpose(0, 1).flatten(1), batch2.flatten(0, 1), beta=beta, alpha=alpha)


def _operands(a: torch.Tensor, b: torch.Tensor, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    allowed = a.dtype == b.dtype and dtype in (a.dtype, torch.promote_types(a.dtype, torch.float32))
    torch._check(allowed, lambda: "out_dtype must be the dtype of both operands, or float32 for half types")
    return a.to(dtype), b.to(dtype)


def mm_as(self: torch.Tensor, mat2: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return torch.mm(*_operands(self, mat2, dtype))


def bmm_as(self: torch.Tensor, mat2: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return torch.bmm(*_operands(self, mat2, dtype))


def addmm_as(self: torch.Tensor, a: torch.Tensor, b: torch.Tensor, dtype: torch.dtype, **factors: Any) -> torch.Tensor:
    return torch.addmm(self.to(dtype), *_operands(a, b, dtype), **factors)


def baddbmm_as(
    self: torch.Tensor, a: torch.Tensor, b: torch.Tensor, dtype: torch.dtype, **factors: Any
) -> torch.Tensor:
    return torch.baddbmm(self.to(dtype), *_operands(a, b, dtype), **factors)
