"""Pooling over regions, against its definition. The manifest's samples compare with torchvision, where it is."""

import math

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, to_device
from support.libraries import library_op

align, align_backward = library_op("torchvision::roi_align"), library_op("torchvision::_roi_align_backward")
pool, pool_backward = library_op("torchvision::roi_pool"), library_op("torchvision::_roi_pool_backward")
ROIS = torch.tensor(
    [[1, 2.2, 1.1, 14.3, 13], [0, -9.4, -7.3, 40.2, 31.1], [1, 4.2, 4.2, 4.2, 4.2], [0, 50, 50, 60, 61]]
)


def weights(start, end, bins, pixels, samples, aligned):
    """[bin, pixel]: the means of linear interpolation along one axis."""
    length = end - start if aligned else max(end - start, 1)
    samples = samples if samples > 0 else math.ceil(length / bins)
    at = start - aligned / 2 + (torch.arange(bins * samples).double() + 0.5) * length / max(bins * samples, 1)
    hats = (1 - (at.clamp(0, pixels - 1)[:, None] - torch.arange(pixels)).abs()).clamp_min(0)
    return (hats * ((at >= -1) & (at <= pixels))[:, None]).view(bins, samples, pixels).sum(1).float() / max(samples, 1)


def aligned_by_definition(x, rois, scale, down, across, *options):
    results = []
    for image, (left, top, right, bottom) in zip(rois[:, 0].long(), (rois[:, 1:] * scale).tolist(), strict=True):
        rows, columns = (
            weights(top, bottom, down, x.shape[2], *options),
            weights(left, right, across, x.shape[3], *options),
        )
        results.append(rows @ x[image] @ columns.T)
    return torch.stack(results)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize(
    ("shape", "scale", "bins", "samples"),
    [((2, 3, 9, 11), 0.5, (3, 2), 2), ((2, 3, 9, 11), 0.5, (3, 2), -1), ((2, 1, 300, 310), 10.0, (1, 1), 0)],
)
def test_align(shape, scale, bins, samples, aligned):
    x = torch.randn(shape).contiguous(memory_format=torch.channels_last).requires_grad_()
    want = aligned_by_definition(x, ROIS, scale, *bins, samples, aligned)
    grad = torch.randn_like(want)
    got = align(*to_device((x.detach(), ROIS)), scale, *bins, samples, aligned)
    of_x = align_backward(*to_device((grad, ROIS)), scale, *bins, *shape, samples, aligned)
    assert_same([got, of_x], [want.detach(), *torch.autograd.grad(want, x, grad)], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("shape", "roi"), [((2, 3, 9, 11), [1, 2, 1, 8, 7]), ((1, 1, 400, 390), [0, 0, 3, 389, 398])])
def test_pool(shape, roi):
    x, rois = torch.randn(shape).round().requires_grad_(), torch.tensor([roi, [0, 900, 900, 990, 990]]).float()
    image, left, top, right, bottom = roi
    want = F.adaptive_max_pool2d(x[image, :, top : bottom + 1, left : right + 1], (2, 1))
    got, places = pool(*to_device((x.detach(), rois)), 1.0, 2, 1)
    assert got[0].cpu().equal(want) and not got[1].any() and (places[1] == -1).all()
    of_x = pool_backward(torch.ones_like(got), rois.to(DEVICE), places, 1.0, 2, 1, *shape)
    assert of_x.cpu().equal(torch.autograd.grad(want.sum(), x)[0])


@pytest.mark.parametrize("op", [lambda *given: align(*given, -1, False), pool], ids=["align", "pool"])
def test_bad_regions(op):
    x = torch.ones(1, 1, 4, 4, device=DEVICE)
    op(x, x.new_tensor([[0, -1e9, -1e9, 1e9, 1e9], [0, math.nan, 0, math.inf, 1]]), 1.0, 2, 2)
    torch.metalops.synchronize()
    with pytest.raises(IndexError, match="not in the batch"):
        op(x, x.new_tensor([[1, 0, 0, 2, 2]]), 1.0, 2, 2)
        torch.metalops.synchronize()


def test_autocast_takes_half_features_with_float32_boxes():
    x, rois = to_device((torch.randn(2, 3, 9, 11).bfloat16(), ROIS))
    with torch.autocast(DEVICE, torch.bfloat16):
        got = [align(x, rois, 0.5, 3, 2, 2, True), *pool(x, rois, 0.5, 3, 2)]
        kept = library_op("torchvision::nms")(rois[:, 1:], x[0, 0, 0, :4], 0.5)
    pooled, places = pool(x.float(), rois, 0.5, 3, 2)
    want = [align(x.float(), rois, 0.5, 3, 2, 2, True).bfloat16(), pooled.bfloat16(), places]
    torch.testing.assert_close(got, want, rtol=0, atol=0)
    assert len(kept) == 4
