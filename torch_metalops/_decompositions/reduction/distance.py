"""Distances between the rows of one matrix: the upper triangle of `cdist` of it with itself."""

import torch


def _pairs(self: torch.Tensor) -> tuple[torch.Tensor, ...]:
    torch._check(self.dim() == 2, lambda: f"pdist only supports 2D tensors, got: {self.dim()}D")
    return torch.triu_indices(len(self), len(self), 1, device=self.device).unbind()


def pdist(self: torch.Tensor, p: float = 2) -> torch.Tensor:
    pairs = _pairs(self)
    distances: torch.Tensor = torch.ops.aten._cdist_forward(self, self, p, None)
    return distances[pairs]


def pdist_backward(grad: torch.Tensor, self: torch.Tensor, p: float, distances: torch.Tensor) -> torch.Tensor:
    upper = self.new_zeros(2, len(self), len(self))
    rows, columns = _pairs(self)
    upper[:, rows, columns] = torch.stack([grad, distances])
    grad, distances = upper + upper.mT
    result: torch.Tensor = torch.ops.aten._cdist_backward(grad, self, self, p, distances)
    return result
