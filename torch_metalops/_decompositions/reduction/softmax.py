"""Softmax over the elements that a mask leaves: True hides one."""

import math

import torch

# The mask types that stand for a mask of [batch, heads, queries, keys] scores.
_QUERIES_BY_KEYS, _BATCH_BY_KEYS = 0, 1


def _check_mask(mask: torch.Tensor, shape: tuple[int, ...]) -> None:
    if mask.dtype != torch.bool or mask.shape != shape:
        raise RuntimeError(f"Expected a bool mask of size {list(shape)}, not {mask.dtype} of size {list(mask.shape)}")


def masked(
    self: torch.Tensor, mask: torch.Tensor, dim: int | None = None, mask_type: int | None = None
) -> torch.Tensor:
    if not self.is_floating_point():
        raise NotImplementedError(f"masked_softmax is not implemented for {self.dtype}")
    of_scores = self.dim() == 4 and mask.dim() == 2
    if of_scores and mask_type == _BATCH_BY_KEYS:
        _check_mask(mask, (len(self), self.shape[3]))
        mask = mask[:, None, None]
    else:
        _check_mask(mask, self.shape[2:] if of_scores and mask_type == _QUERIES_BY_KEYS else self.shape)
    return self.masked_fill(mask, -math.inf).softmax(-1 if dim is None else dim)


def masked_backward(
    grad: torch.Tensor, output: torch.Tensor, mask: torch.Tensor, dim: int | None = None
) -> torch.Tensor:
    _check_mask(mask, grad.shape)
    grad, output = grad.masked_fill(mask, 0), output.masked_fill(mask, 0)
    return torch._softmax_backward_data(grad, output, -1 if dim is None else dim, grad.dtype).masked_fill_(mask, 0)
