"""The multi-class hinge loss."""

import torch

_NONE, _MEAN = 0, 1


def _hinges(
    self: torch.Tensor, target: torch.Tensor, p: float, margin: float, weight: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """As rows: how far each wrong class is inside the margin, the labels, and each row's factor."""
    if not self.is_floating_point():
        raise NotImplementedError(f"multi_margin_loss is not implemented for {self.dtype}")
    if p not in (1, 2):
        raise RuntimeError("only p == 1 and p == 2 supported")
    rows, labels = self if self.dim() == 2 else self.reshape(1, -1), target.reshape(-1, 1)
    if self.dim() > 2 or target.dim() > 1 or len(labels) != len(rows):
        raise RuntimeError(f"multi_margin_loss: target of size {target.shape} doesn't match input of size {self.shape}")
    hinges = (margin - rows.gather(1, labels) + rows).clamp_min(0).scatter(1, labels, 0)
    factors = rows.new_ones(labels.shape) if weight is None else weight.expand_as(rows).gather(1, labels)
    return hinges, labels, factors / rows.shape[1]


def multi_margin(
    self: torch.Tensor,
    target: torch.Tensor,
    p: float = 1,
    margin: float = 1,
    weight: torch.Tensor | None = None,
    reduction: int = _MEAN,
) -> torch.Tensor:
    hinges, _, factors = _hinges(self, target, p, margin, weight)
    losses = (hinges.pow(p) * factors).sum(1)
    return losses.view(target.shape) if reduction == _NONE else losses.mean() if reduction == _MEAN else losses.sum()


def multi_margin_backward(
    grad: torch.Tensor,
    self: torch.Tensor,
    target: torch.Tensor,
    p: float,
    margin: float,
    weight: torch.Tensor | None = None,
    reduction: int = _MEAN,
) -> torch.Tensor:
    hinges, labels, factors = _hinges(self, target, p, margin, weight)
    slopes = (hinges.sign() if p == 1 else 2 * hinges) * factors * grad.reshape(-1, 1)
    result = slopes.scatter(1, labels, -slopes.sum(1, keepdim=True)).view(self.shape)
    return result / len(labels) if reduction == _MEAN else result
