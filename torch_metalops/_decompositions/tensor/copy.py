"""Copies of views."""

import torch


def narrow_copy(self: torch.Tensor, dim: int, start: int, length: int) -> torch.Tensor:
    # The CPU raises another type of error for this than `narrow` does.
    torch._check(dim < self.dim(), lambda: f"narrow_copy: {self.dim()}-D input has no dimension {dim}")
    return self.narrow(dim, start, length).clone(memory_format=torch.contiguous_format)
