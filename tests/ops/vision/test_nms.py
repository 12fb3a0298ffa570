"""Non-maximum suppression, against the greedy loop that defines it. It needs no torchvision."""

import pytest
import torch

from support import to_device
from support.libraries import library_op

nms = library_op("torchvision::nms")


def greedy(boxes, scores, threshold):
    kept, areas = [], (boxes[:, 2:] - boxes[:, :2]).prod(1)
    for i in scores.argsort(descending=True, stable=True).tolist():
        sides = boxes[kept, 2:].minimum(boxes[i, 2:]) - boxes[kept, :2].maximum(boxes[i, :2])
        shared = sides.clamp_min(0).prod(1)
        if not ((shared / (areas[kept] + areas[i] - shared)).double() > threshold).any():
            kept.append(i)
    return kept


@pytest.mark.parametrize("count", [0, 1, 33, 2100])
def test_whole_boxes_with_tied_scores(count):
    corners = torch.randint(60, (count, 2))
    boxes = torch.cat([corners, corners + torch.randint(12, (count, 2))], 1).float()
    scores = torch.randint(50, (count,)).float()
    assert nms(*to_device((boxes, scores)), 0.3).tolist() == greedy(boxes, scores, 0.3)


def test_a_suppressed_box_suppresses_nothing():
    chain = torch.tensor([0.0, 0, 3, 1]) + torch.arange(21)[:, None] * torch.tensor([1, 0, 1, 0])
    assert nms(*to_device((chain, -torch.arange(21.0))), 0.4).tolist() == list(range(0, 21, 2))


@pytest.mark.parametrize(("width", "threshold", "kept"), [(1, 0.1, [0]), (5, 0.5, [0, 1])])
def test_the_threshold_is_a_float64(width, threshold, kept):
    """As a float32, a tenth is a little more than 0.1."""
    boxes = torch.tensor([[0.0, 0, 10, 1], [0, 0, width, 1]])
    assert nms(*to_device((boxes, torch.tensor([2.0, 1]))), threshold).tolist() == kept


def test_a_chain_takes_no_more_launches():
    chain = torch.tensor([0.0, 0, 3, 1]) + torch.arange(1500)[:, None] * torch.tensor([1, 0, 1, 0])
    boxes, scores = to_device((chain, -torch.arange(1500.0)))
    before = torch.metalops.dispatch_count()
    assert nms(boxes, scores, 0.4).tolist() == list(range(0, 1500, 2))
    assert torch.metalops.dispatch_count() - before < 60
