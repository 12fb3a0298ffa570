"""A wide sweep for cliffs: ops and shapes beside the usual ones. Each row has a floor, as a share of CUDA's speed."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32, linalg

from .row import Call, Inputs, Row

# A shape of normal draws, or what makes another tensor.
Operand = tuple[int, ...] | Callable[[Inputs], Tensor]

_USUAL_FLOOR = 0.8
# Of rows that are bound by large half-precision products, or by an iteration.
_LOW_FLOOR = 0.35


def _operands(new: Inputs, operands: tuple[Operand, ...]) -> list[Tensor]:
    return [new(*each, start=7919 * i) if isinstance(each, tuple) else each(new) for i, each in enumerate(operands)]


def _op(
    name: str, dtype: torch.dtype, function: Callable[..., Any], *operands: Operand, floor: float = _USUAL_FLOOR
) -> Row:
    return Row("wide", name, dtype, lambda new: partial(function, *_operands(new, operands)), floor=floor)


def _grad(
    name: str, dtype: torch.dtype, function: Callable[..., Any], *operands: Operand, floor: float = _USUAL_FLOOR
) -> Row:
    """Forward and backward. The last gradient is compared."""

    def prepare(new: Inputs) -> Call:
        inputs = _operands(new, operands)
        leaves = [x.requires_grad_() for x in inputs if x.is_floating_point()]
        grad = new(*function(*inputs).shape, start=104729)
        return lambda: torch.autograd.grad(function(*inputs), leaves, grad)[-1]

    return Row("wide", f"{name}, with gradients", dtype, prepare, floor=floor)


def _ids(limit: int, *shape: int) -> Operand:
    return lambda new: new.integers(limit, *shape)


def _mask(*shape: int) -> Operand:
    return lambda new: new(*shape, start=15485) > 0


def _positive_definite(*shape: int) -> Operand:
    def make(new: Inputs) -> Tensor:
        a = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        return (a @ a.mT / shape[-1] + torch.eye(shape[-1])).to(new.device)

    return make


def _stack(new: Inputs) -> Call:
    return partial(torch.stack, [row.clone() for row in new(500, 1024)])


def _int8(new: Inputs) -> Tensor:
    return new.integers(99, *_BIG).char()


def _channels_last(new: Inputs) -> Tensor:
    return new(32, 144, 56, 56).contiguous(memory_format=torch.channels_last)


def _conv(function: Callable[..., Tensor], padding: int, **options: int) -> Callable[..., Tensor]:
    return partial(function, padding=padding, **options)


_BIG, _VOCABULARY, _TABLE = (4096, 4096), (1, 151936), (100000, 128)
_attend = F.scaled_dot_product_attention
_causal, _grouped = partial(_attend, is_causal=True), partial(_attend, enable_gqa=True)

ROWS = [
    *(_op(f"linear {m}x4096>14336", bfloat16, F.linear, (m, 4096), (14336, 4096)) for m in (1, 4, 16, 64)),
    _op("linear 512x4096>14336", bfloat16, F.linear, (512, 4096), (14336, 4096), floor=0.33),
    _op("linear 1x2048>2048", bfloat16, F.linear, (1, 2048), (2048, 2048)),
    _op("mm 1024", float16, torch.mm, (1024, 1024), (1024, 1024), floor=_LOW_FLOOR),
    _op("mm, tall k", bfloat16, torch.mm, (768, 32768), (32768, 768), floor=0.33),
    _op("bmm 64x64", float16, torch.bmm, *[(4096, 64, 64)] * 2),
    _op("bmm 3x3", float32, torch.bmm, *[(500000, 3, 3)] * 2),
    _op("int8 mm", float32, lambda a, b: torch._int_mm(a, b.t()), _int8, _int8, floor=0.3),
    _op("attention d128 causal", bfloat16, _causal, *[(1, 32, 4096, 128)] * 3, floor=0.42),
    _op("attention d40", float16, _attend, *[(2, 8, 4096, 40)] * 3, floor=0.55),
    _op("attention d512", float16, _attend, *[(1, 1, 4096, 512)] * 3, floor=0.3),
    _op("attention masked", float16, _attend, *[(32, 12, 512, 64)] * 3, _mask(32, 1, 1, 512), floor=0.55),
    _op("attention", float32, _attend, *[(8, 12, 1024, 64)] * 3, floor=0.55),
    _op("attention decode, grouped, 16k", bfloat16, _grouped, (1, 32, 1, 128), *[(1, 8, 16384, 128)] * 2, floor=0.9),
    _grad("attention d64 causal", bfloat16, _causal, *[(8, 12, 1024, 64)] * 3, floor=0.55),
    _grad("attention d128 causal", bfloat16, _causal, *[(1, 16, 4096, 128)] * 3, floor=0.42),
    _op("conv depthwise 7x7", float16, _conv(F.conv2d, 3, groups=192), (32, 192, 56, 56), (192, 1, 7, 7)),
    _op("conv depthwise 3x3, channels last", float16, _conv(F.conv2d, 1, groups=144), _channels_last, (144, 1, 3, 3)),
    _op("conv grouped", float16, _conv(F.conv2d, 1, groups=32), (32, 256, 28, 28), (256, 8, 3, 3), floor=0.5),
    _op("conv stem", float16, _conv(F.conv2d, 3, stride=2), (32, 3, 224, 224), (64, 3, 7, 7)),
    _op("conv3d", float16, _conv(F.conv3d, 1), (1, 64, 32, 64, 64), (64, 64, 3, 3, 3), floor=0.5),
    _op(
        "conv_transpose2d",
        float16,
        _conv(F.conv_transpose2d, 1, stride=2),
        (16, 256, 32, 32),
        (256, 128, 4, 4),
        floor=0.5,
    ),
    _grad("conv 3x3", bfloat16, _conv(F.conv2d, 1), (32, 128, 28, 28), (128, 128, 3, 3), floor=_LOW_FLOOR),
    _grad("conv depthwise 5x5", bfloat16, _conv(F.conv2d, 2, groups=240), (32, 240, 28, 28), (240, 1, 5, 5)),
    _grad("conv1d depthwise", bfloat16, _conv(F.conv1d, 3, groups=1536), (8, 1536, 2048), (1536, 1, 4)),
    _grad("batch_norm", float32, lambda x: F.batch_norm(x, None, None, training=True), (32, 128, 56, 56)),
    _grad("layer_norm", bfloat16, lambda x, w: F.layer_norm(x, w.shape, w), (16384, 768), (768,), floor=0.9),
    _grad("rms_norm", bfloat16, lambda x, w: F.rms_norm(x, w.shape, w), (8192, 2048), (2048,), floor=0.9),
    _op("group_norm", float16, partial(F.group_norm, num_groups=32), (1, 128, 512, 512)),
    _grad("max_pool2d", float32, lambda x: F.max_pool2d(x, 3, 2, 1), (32, 64, 112, 112)),
    _grad("adaptive_avg_pool2d", float32, lambda x: F.adaptive_avg_pool2d(x, 1), (32, 512, 28, 28)),
    _grad("bilinear x2", float32, partial(F.interpolate, scale_factor=2, mode="bilinear"), (8, 64, 128, 128)),
    _op("nearest x2", float16, partial(F.interpolate, scale_factor=2), (1, 256, 256, 256), floor=0.9),
    _op(
        "bicubic, antialiased",
        float32,
        partial(F.interpolate, size=224, mode="bicubic", antialias=True),
        (8, 3, 1080, 1920),
    ),
    _grad("grid_sample", float32, partial(F.grid_sample, align_corners=False), (8, 32, 128, 128), (8, 128, 128, 2)),
    _grad("cross_entropy", float32, F.cross_entropy, (2048, 32000), _ids(32000, 2048)),
    _grad("embedding", float32, F.embedding, _ids(32000, 16384), (32000, 768)),
    _grad("embedding of few rows", float32, F.embedding, _ids(4, 65536), (4, 768), floor=0.9),
    _grad("gelu", bfloat16, F.gelu, _BIG, floor=0.9),
    _op("broadcast add", float16, torch.add, (32, 256, 56, 56), (256, 1, 1)),
    _op("add transposed", float32, lambda a, b: a + b.t(), _BIG, _BIG),
    _op("where", float32, torch.where, _mask(*_BIG), _BIG, _BIG),
    _op("cast", float32, Tensor.bfloat16, _BIG),
    _op("sin", float32, torch.sin, _BIG),
    _op("pow", float32, lambda x: x.abs() ** 1.7, _BIG, floor=0.9),
    _op("sum of all", float32, lambda x: x.abs().sum(), _BIG),
    _op("sum of 4", float32, lambda x: x.sum(1), (4000000, 4)),
    _op("var_mean", float32, lambda x: torch.var_mean(x, 1)[0], _BIG),
    _op("argmax of a vocabulary", float32, lambda x: x.argmax(-1), _VOCABULARY),
    _op("softmax of a vocabulary", float32, lambda x: x.softmax(-1), _VOCABULARY),
    _op("softmax of channels", float32, lambda x: x.softmax(1), (16, 21, 256, 256)),
    _op("topk of a vocabulary", float32, lambda x: x.topk(50).values, _VOCABULARY),
    _op("topk of rows", float32, lambda x: x.topk(10).values, (2048, 8192), floor=0.6),
    _op("topk of experts", float32, lambda x: x.topk(8).values, (16384, 64)),
    _op("sort of a vocabulary", float32, lambda x: x.sort().values, _VOCABULARY),
    _op("sort of 16M", float32, lambda x: x.sort().values, (2**24,), floor=0.6),
    _op("sort of rows", float32, lambda x: x.sort().values, _BIG, floor=0.6),
    _op("median", float32, lambda x: x.median(1).values, _BIG, floor=0.6),
    _op("cumsum of 16M", float32, lambda x: x.abs().cumsum(0), (2**24,), floor=0.7),
    _op("cumsum of columns", float32, lambda x: x.cumsum(0), _BIG),
    _op("unique", float32, torch.unique, _ids(100000, 4000000), floor=0.6),
    _op("nonzero", float32, torch.nonzero, _mask(*_BIG), floor=0.7),
    _op("boolean index", float32, lambda x, mask: x[mask], _BIG, _mask(*_BIG), floor=0.7),
    _op("index_select", float32, lambda x, i: x.index_select(0, i), _TABLE, _ids(100000, 500000)),
    _op("index of rows", float32, lambda x, i: x[i], _TABLE, _ids(100000, 500000)),
    _op("gather", float32, lambda x, i: x.gather(1, i), _BIG, _ids(4096, *_BIG)),
    _op(
        "index_add", float32, lambda x, i: x.new_zeros(50000, 64).index_add_(0, i, x), (500000, 64), _ids(50000, 500000)
    ),
    _op(
        "index_add",
        bfloat16,
        lambda x, i: x.new_zeros(8192, 2048).index_add_(0, i, x),
        (16384, 2048),
        _ids(8192, 16384),
    ),
    _op(
        "scatter amax",
        float32,
        lambda x, i: x.new_zeros(50000).scatter_reduce_(0, i, x, "amax"),
        (4000000,),
        _ids(50000, 4000000),
        floor=0.7,
    ),
    _op(
        "index_put, accumulating",
        float32,
        lambda x, i: x.new_zeros(50000, 64).index_put_((i,), x, True),
        (200000, 64),
        _ids(50000, 200000),
        floor=0.7,
    ),
    _op("bincount", float32, torch.bincount, _ids(256, 2**24), floor=0.7),
    _op("searchsorted", float32, torch.searchsorted, lambda new: new(100000).sort().values, (4000000,), floor=0.7),
    Row("wide", "stack of 500", float32, _stack, floor=_USUAL_FLOOR),
    _op("cat of 2, small", bfloat16, lambda *x: torch.cat(x, -1), *[(1, 32, 1, 32)] * 2),
    _op("roll", float32, lambda x: x.roll((3, 3), (1, 2)), (32, 56, 56, 96)),
    _op("repeat_interleave", bfloat16, lambda x: x.repeat_interleave(4, 1), (1, 8, 4096, 128)),
    _op("cdist", float32, partial(torch.cdist, p=1), (4096, 3), (4096, 3)),
    _op("rfft 1024", float32, lambda x: torch.view_as_real(torch.fft.rfft(x)), (16384, 1024), floor=0.5),
    _op("fft2", float32, lambda x: torch.view_as_real(torch.fft.fft2(x)), (16, 1024, 1024), floor=0.5),
    _op(
        "stft 400",
        float32,
        lambda x, w: x.stft(400, 160, window=w, return_complex=True).abs(),
        (16, 480000),
        (400,),
        floor=0.5,
    ),
    _op("cholesky 2048", float32, linalg.cholesky, _positive_definite(2048, 2048), floor=0.35),
    _op("solve 2048", float32, lambda a: linalg.solve(a, a[:, :8] ** 2), _positive_definite(2048, 2048), floor=0.35),
    _op("inv 4x4", float32, linalg.inv, _positive_definite(100000, 4, 4), floor=0.35),
    _op("qr 2048x512", float32, lambda a: linalg.qr(a).R.abs(), (2048, 512), floor=0.35),
    _op("svd 512", float32, lambda a: linalg.svd(a).S, (512, 512), floor=0.35),
    dataclasses.replace(
        _op("eigh 512", float32, lambda a: linalg.eigh(a).eigenvalues, _positive_definite(512, 512), floor=_LOW_FLOOR),
        checked_on_cpu=True,
    ),
    _op("item", float32, lambda x: torch.tensor((x + 1).item()), (1,)),
    _op("small upload", float32, lambda x: torch.tensor([1.0, 2.0], device=x.device), (1,)),
    _op("download of 64 MiB", float32, Tensor.cpu, _BIG),
]
