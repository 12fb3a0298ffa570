"""The gradient of pooling over regions of interest."""

import torch
from torch import Tensor

from ..precision import widened


def roi_pool_backward(
    grad: Tensor, rois: Tensor, argmax: Tensor, scale: float, down: int, across: int, *sizes: int
) -> Tensor:
    images, channels, height, width = sizes
    planes = rois[:, :1].long() * channels + torch.arange(channels, device=grad.device)
    places = planes[..., None, None] * (height * width) + argmax.long().clamp_min(0)
    shares = widened(grad).masked_fill(argmax < 0, 0)
    total = shares.new_zeros(images * channels * height * width).index_add_(0, places.flatten(), shares.flatten())
    return total.view(sizes).to(grad.dtype)
