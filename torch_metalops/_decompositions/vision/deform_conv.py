"""Deformable convolution (Dai and others, 2017): `grid_sample` gathers the columns, and a product weighs them."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..precision import widened

# Images go a few at a time, so that their columns have no more elements than this, if one image's don't.
_MOST_ELEMENTS = 2**26


class _Geometry:
    """`numbers` are the op's, from the strides to whether there is a mask."""

    def __init__(self, image: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, numbers: tuple[int, ...]) -> None:
        strides, pads, dilations = numbers[:2], numbers[2:4], numbers[4:6]
        self.groups, self.offset_groups, self.has_mask = numbers[6:]
        torch._check(image.dim() == weight.dim() == offset.dim() == 4, lambda: "deform_conv2d takes 4-D tensors")
        torch._check(
            min(*strides, *dilations, *weight.shape[2:], self.groups, self.offset_groups) > 0 and min(pads) >= 0,
            lambda: f"deform_conv2d: bad kernel {[*weight.shape[2:]]}, stride {strides}, padding {pads} or groups",
        )
        axes = [*zip(image.shape[2:], weight.shape[2:], strides, pads, dilations, strict=True)]
        self.size = [(size + 2 * pad - step * (taps - 1) - 1) // stride + 1 for size, taps, stride, pad, step in axes]
        self.taps = weight.shape[2] * weight.shape[3]
        self._check(image, weight, offset, mask)
        # With sides that are powers of two, a whole position comes back exactly from the grid's units. The gradient of
        # an offset jumps at those, which is where training starts.
        self.padded = [1 << (size - 1).bit_length() for size in image.shape[2:]]
        down, across = (
            torch.arange(0, taps * step, step, device=image.device)[:, None]
            + torch.arange(-pad, size * stride - pad, stride, device=image.device)
            for size, (_, taps, stride, pad, step) in zip(self.size, axes, strict=True)
        )
        self._rest = [place.flatten(0, 1) for place in torch.broadcast_tensors(down[:, None, :, None], across[:, None])]
        self.images_at_once = max(_MOST_ELEMENTS // max(image.shape[1] * self.taps * self.size[0] * self.size[1], 1), 1)

    def _check(self, image: Tensor, weight: Tensor, offset: Tensor, mask: Tensor) -> None:
        channels, planes = image.shape[1], self.offset_groups * self.taps
        torch._check(min(self.size) > 0, lambda: f"deform_conv2d: the output would be too small, {self.size}")
        torch._check(
            channels == weight.shape[1] * self.groups
            and not (len(weight) % self.groups or channels % self.offset_groups),
            lambda: f"deform_conv2d: {channels} channels don't fit a weight {[*weight.shape]} and these groups",
        )
        for name, tensor, depth in [("offset", offset, 2 * planes), ("mask", mask, planes)][: 1 + self.has_mask]:
            if [*tensor.shape] != (wanted := [len(image), depth, *self.size]):
                raise RuntimeError(f"deform_conv2d: the {name} must be {wanted}, but is {[*tensor.shape]}")
        torch._check(image.dtype == weight.dtype == offset.dtype, lambda: "deform_conv2d takes tensors of one dtype")

    def sampling(self, image: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
        """The input and the grid of `grid_sample`, with an image for each group of offsets."""
        down, across = widened(offset).reshape(-1, self.taps, 2, *self.size).unbind(2)
        y, x = (
            (rest + moved) * (2 / size) + (1 / size - 1)
            for rest, moved, size in zip(self._rest, (down, across), self.padded, strict=True)
        )
        padded = F.pad(widened(image), (0, self.padded[1] - image.shape[3], 0, self.padded[0] - image.shape[2]))
        return padded.reshape(len(x), -1, *self.padded), torch.stack([x, y], -1).flatten(2, 3)

    def scales(self, mask: Tensor) -> Tensor:
        return mask.reshape(len(mask) * self.offset_groups, 1, self.taps, -1)

    def by_group(self, columns: Tensor) -> Tensor:
        """[image, group, channel and tap, position]"""
        return columns.reshape(len(columns) // self.offset_groups, self.groups, -1, columns.shape[-1])


def deform_conv2d(image: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor, *numbers: int) -> Tensor:
    shape = _Geometry(image, weight, offset, mask, numbers)
    result = image.new_empty(len(image), len(weight), *shape.size)
    for first in range(0, len(image), shape.images_at_once):
        part = slice(first, first + shape.images_at_once)
        columns = F.grid_sample(*shape.sampling(image[part], offset[part]), align_corners=False)
        if shape.has_mask:
            columns *= shape.scales(mask[part])
        sums = weight.flatten(1).unflatten(0, (shape.groups, -1)) @ shape.by_group(columns.to(image.dtype))
        torch.add(sums.reshape_as(result[part]), bias.view(len(weight), 1, 1), out=result[part])
    return result


def deform_conv2d_backward(
    grad: Tensor, image: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor, *numbers: int
) -> tuple[Tensor, ...]:
    shape = _Geometry(image, weight, offset, mask, numbers)
    matrices = widened(weight).flatten(1).unflatten(0, (shape.groups, -1))
    of_image, of_offset, of_mask = (tensor.new_zeros(tensor.shape) for tensor in (image, offset, mask))
    of_weight = torch.zeros_like(matrices)
    for first in range(0, len(image), shape.images_at_once):
        part = slice(first, first + shape.images_at_once)
        padded, grid = shape.sampling(image[part], offset[part])
        columns = F.grid_sample(padded, grid, align_corners=False)
        of_sums = widened(grad[part]).flatten(2).unflatten(1, (shape.groups, -1))
        of_columns = (matrices.mT @ of_sums).reshape_as(columns)
        if shape.has_mask:
            of_mask[part] = (of_columns * columns).sum(1).view_as(mask[part])
            columns *= shape.scales(mask[part])
            of_columns *= shape.scales(mask[part])
        of_weight += (of_sums @ shape.by_group(columns).mT).sum(0)
        of_padded, of_grid = torch.ops.aten.grid_sampler_2d_backward(of_columns, padded, grid, 0, 0, False, [True] * 2)
        of_image[part] = of_padded[..., : image.shape[2], : image.shape[3]].reshape_as(image[part])
        moves = [of_grid[..., 1] * (2 / shape.padded[0]), of_grid[..., 0] * (2 / shape.padded[1])]
        of_offset[part] = torch.stack(moves, 2).view_as(offset[part])
    return of_image, of_weight.reshape_as(weight).to(weight.dtype), of_offset, of_mask, grad.sum((0, 2, 3))
