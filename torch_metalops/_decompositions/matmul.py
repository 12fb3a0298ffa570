"""Matrix products that are other matrix products."""

import torch


def addbmm(
    self: torch.Tensor, batch1: torch.Tensor, batch2: torch.Tensor, *, beta: float = 1, alpha: float = 1
) -> torch.Tensor:
    """One product, whose inner dimension runs over the batch too."""
    if batch1.dim() != 3 or batch2.dim() != 3 or (len(batch1), batch1.shape[2]) != batch2.shape[:2]:
        raise RuntimeError(f"addbmm cannot multiply batches of size {list(batch1.shape)} and {list(batch2.shape)}")
    return torch.addmm(self, batch1.transpose(0, 1).flatten(1), batch2.flatten(0, 1), beta=beta, alpha=alpha)
