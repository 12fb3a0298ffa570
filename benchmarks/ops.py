"""The rows that time one op: on round shapes, and on odd ones near them."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F

from .row import Call, Inputs, Row

Shape = tuple[int, ...]


def _both(
    group: str, name: str, prepare: Callable[[Inputs], Call], reads: Callable[[int], float] | None = None
) -> Iterator[Row]:
    for dtype in (torch.float32, torch.float16):
        yield Row(group, name, dtype, prepare, reads)


def _of(
    function: Callable[..., torch.Tensor], *shapes: Shape, scale: float = 1, **options: object
) -> Callable[[Inputs], Call]:
    """`function` on random tensors; all but the first are weights, scaled by `scale`."""
    return lambda new: partial(function, new(*shapes[0]), *(new(*s, scale=scale) for s in shapes[1:]), **options)


def _full(shape: Shape) -> Callable[[Inputs], Call]:
    return lambda new: partial(torch.full, shape, 1.5, dtype=new.dtype, device=new.device)


def _moves(odd: int) -> Iterator[Row]:
    def move(name: str, op: Callable[..., torch.Tensor], *shapes: Shape, share: float | None = None) -> Iterator[Row]:
        """`share` is the part of the input that must be read."""
        inputs = sum(torch.Size(shape).numel() for shape in shapes) * (share or 1)
        return _both("move", f"{name} {shapes[0]}", _of(op, *shapes), lambda _: inputs)

    square, signal = (8192 - odd, 8192 + odd), (16, 256 - odd, 16384 + odd)
    yield from _both("limit", f"clone {square}", _of(torch.clone, square), lambda written: written)
    yield from move("relu", torch.relu, square)
    yield from move("x + 1.5", lambda x: x + 1.5, square)
    yield from _both("move", f"full {square}", _full(square), lambda _: 0)
    yield from move("cat of 4, dim 1", lambda *parts: torch.cat(parts, 1), *[(8192 - odd, 2048 + odd)] * 4)
    yield from move("permute_copy (1, 0)", lambda x: torch.permute_copy(x, (1, 0)), square)
    images = (64, 64 - odd, 128 - odd, 128 + odd)
    yield from move("permute_copy (0, 2, 3, 1)", lambda x: torch.permute_copy(x, (0, 2, 3, 1)), images)
    yield from move("triu", torch.triu, square, share=0.5)
    yield from move("reflection pad (3, 3)", lambda x: F.pad(x, (3, 3), "reflect"), signal)
    yield from move("constant pad (3, 3)", lambda x: F.pad(x, (3, 3)), signal)
    yield from move("F.unfold 3x3, pad 1", lambda x: F.unfold(x, 3, padding=1), (32, 64 - odd, 56 - odd, 56 + odd))
    frames = partial(torch.unfold_copy, dimension=1, size=1024 - odd, step=256 - odd)
    yield from move(f"unfold_copy {1024 - odd}, step {256 - odd}", frames, (64, 2**18 + odd))


def _products(odd: int) -> Iterator[Row]:
    for channels, filters, taps, stride, length in (
        (512, 256, 16, 8, 1024),
        (128, 64, 4, 2, 65536),
        (32, 32, 16, 8, 8192),
    ):
        x, weight = (1, channels - odd, length + odd), (channels - odd, filters - odd, taps)
        call = _of(F.conv_transpose1d, x, weight, scale=0.05, stride=stride, padding=stride // 2)
        yield from _both("conv_transpose1d", f"{x[1]}→{weight[1]}, k{taps} s{stride}, length {x[2]}", call)
    side = 4096 - odd
    yield from _both("matmul", f"linear {side}³", _of(F.linear, (side, side), (side, side), scale=0.02))
    one_row = _of(F.linear, (1, side), (14336 + odd, side), scale=0.02)
    yield Row("matrix-vector", f"linear, one row, {side}→{14336 + odd}", torch.float16, one_row)
    images = (32, 128 - odd, 56 - odd, 56 + odd)
    yield from _both(
        "conv2d", f"3x3 {images}", _of(F.conv2d, images, (128 - odd, 128 - odd, 3, 3), scale=0.03, padding=1)
    )
    heads = (4, 16, 2048 - odd, 64)
    yield Row(
        "attention",
        f"causal {heads}",
        torch.float16,
        _of(F.scaled_dot_product_attention, heads, heads, heads, is_causal=True),
    )


def _rows_and_columns(odd: int) -> Iterator[Row]:
    square, tokens = (8192 - odd, 8192 + odd), (32768, 1024 - odd)
    yield from _both("reduce", f"softmax {square}", _of(torch.softmax, square, dim=1))
    normalize = _of(lambda x, *affine: F.layer_norm(x, x.shape[1:], *affine), tokens, tokens[1:], tokens[1:])
    yield from _both("reduce", f"layer_norm {tokens}", normalize)
    yield from _both("reduce", f"sum(0) {square}", _of(torch.sum, square, dim=0))


def _transfers() -> Iterator[Row]:
    def copy(shape: Shape, upload: bool, pinned: bool, new: Inputs) -> Call:
        ours = new(*shape)
        host = ours.cpu().pin_memory() if pinned and new.device != "cpu" else ours.cpu().clone()
        to, source = (ours, host) if upload else (host, ours)
        to.zero_()
        return partial(to.copy_, source, non_blocking=pinned)

    for shape, pinned in (((8192, 8192), True), ((2048, 2048), True), ((8192, 8192), False)):
        for upload in (True, False):
            name = f"{'pinned' if pinned else 'pageable'} {'upload' if upload else 'download'} {shape}"
            yield Row("transfer", name, torch.float32, partial(copy, shape, upload, pinned))


ROWS = [row for family in (_moves, _products, _rows_and_columns) for odd in (0, 1) for row in family(odd)]
ROWS += _transfers()
ROWS.append(Row("launch", "relu (1024,), per call", torch.float32, _of(torch.relu, (1024,))))
