"""Non-maximum suppression, a block of boxes at a time."""

import math

import torch

# Each block is compared with all the boxes kept before it, so this bounds the memory.
_BLOCK = 1024


def _rounded_down(number: float, dtype: torch.dtype) -> float:
    """For `x` of that dtype, `x > result` just when `x > number` in float64, which is how the CPU compares."""
    nearest = torch.tensor(number, dtype=dtype, device="cpu")
    return (nearest.nextafter(nearest.new_tensor(-math.inf)) if nearest.item() > number else nearest).item()


def _area(boxes: torch.Tensor) -> torch.Tensor:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def _overlaps(first: torch.Tensor, second: torch.Tensor, threshold: float) -> torch.Tensor:
    """For each pair, whether its intersection over its union exceeds the threshold."""
    sides = (first[:, None, 2:].minimum(second[:, 2:]) - first[:, None, :2].maximum(second[:, :2])).clamp_min(0)
    intersection = sides[..., 0] * sides[..., 1]
    return intersection / (_area(first)[:, None] + _area(second) - intersection) > threshold


def _survivors(block: torch.Tensor, kept: torch.Tensor, threshold: float) -> torch.Tensor:
    """A box survives unless an earlier survivor overlaps it. Each round settles at least one more box."""
    candidates = ~_overlaps(kept, block, threshold).any(0)
    suppresses = _overlaps(block, block, threshold).triu(1)
    survivors = candidates
    while not (revised := candidates & ~(suppresses & survivors[:, None]).any(0)).equal(survivors):
        survivors = revised
    return survivors


def nms(dets: torch.Tensor, scores: torch.Tensor, iou_threshold: float) -> torch.Tensor:
    if dets.dim() != 2 or dets.shape[1] != 4 or scores.shape != dets.shape[:1]:
        raise RuntimeError(
            f"nms takes boxes [n, 4] and scores [n], but got {list(dets.shape)} and {list(scores.shape)}"
        )
    if dets.dtype != scores.dtype:
        raise RuntimeError(f"nms takes boxes and scores of one dtype, but got {dets.dtype} and {scores.dtype}")
    dets, threshold = dets.detach(), _rounded_down(iou_threshold, dets.dtype)
    order = scores.detach().argsort(descending=True, stable=True)
    kept = order[:0]
    for block in order.split(_BLOCK):
        kept = torch.cat([kept, block[_survivors(dets[block], dets[kept], threshold)]])
    return kept
