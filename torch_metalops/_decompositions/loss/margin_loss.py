"""The multi-class and multi-label hinge losses."""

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


def _is_listed(target: torch.Tensor) -> torch.Tensor:
    """Which places of each row come before its first negative one."""
    return (target < 0).cumsum(-1) == 0


def _multilabel_hinges(
    self: torch.Tensor, target: torch.Tensor, is_target: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """[row, place in its list of labels, class]: how far a wrong class is inside the margin. And those labels."""
    rows, target, is_target = torch.atleast_2d(self, target, is_target)
    listed, labels = _is_listed(target), target.clamp_min(0)
    hinges = (1 - rows.gather(1, labels).unsqueeze(2) + rows.unsqueeze(1)).where(listed.unsqueeze(2), 0)
    return hinges.where((hinges > 0) & (is_target == 0).unsqueeze(1), 0), labels


def multilabel_margin(self: torch.Tensor, target: torch.Tensor, reduction: int) -> tuple[torch.Tensor, torch.Tensor]:
    if self.dtype not in (torch.float32, torch.float64):
        raise NotImplementedError(f"multilabel_margin_loss is not implemented for {self.dtype}")
    rows, lists = torch.atleast_2d(self, target)
    if self.dim() > 2 or rows.shape[1] == 0:
        raise RuntimeError(f"Expected non-empty vector or matrix with optional 0-dim batch size, but got: {self.shape}")
    if lists.shape != rows.shape or (self.dim() == 2) != (target.dim() == 2) or target.dtype != torch.int64:
        raise RuntimeError(f"inconsistent target of {target.dtype} {target.shape} for input of size: {self.shape}")
    torch._assert_async(((lists >= -1) & (lists < rows.shape[1])).all(), "multilabel_margin_loss: label out of range")
    lists = lists.clamp_max(rows.shape[1] - 1)
    counts = torch.zeros_like(lists).scatter_add_(1, lists.clamp_min(0), _is_listed(lists).long())
    is_target = (counts > 0).to(self.dtype)
    losses = _multilabel_hinges(rows, lists, is_target)[0].sum((1, 2)) / rows.shape[1]
    loss = losses.view(self.shape[:-1]) if reduction == _NONE else losses.mean() if reduction == _MEAN else losses.sum()
    return loss, is_target.view(target.shape)


def multilabel_margin_backward(
    grad: torch.Tensor, self: torch.Tensor, target: torch.Tensor, reduction: int, is_target: torch.Tensor
) -> torch.Tensor:
    hinges, labels = _multilabel_hinges(self, target, is_target)
    slopes = hinges.sign()
    result = slopes.sum(1).scatter_add_(1, labels, -slopes.sum(2)) * grad.reshape(-1, 1)
    return (result / (labels.numel() if reduction == _MEAN else labels.shape[1])).view(self.shape)
