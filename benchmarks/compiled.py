"""The rows that are compiled on metalops, and on the baseline only with --compile-baseline."""

from collections.abc import Callable

import torch

from . import models
from .row import Call, Inputs, Row


def _compiled(prepare: Callable[[Inputs], Call]) -> Callable[[Inputs], Call]:
    return lambda new: torch.compile(prepare(new), dynamic=False) if new.compiles else prepare(new)


def _chain(new: Inputs) -> Call:
    x, y = new(8192, 8192), new(8192, 8192).flip(0)
    return lambda: (((x * 2 + y).relu() - 0.5).tanh() * y + x).abs()


ROWS = [
    *(
        Row("fused", "8 pointwise ops (8192, 8192)", dtype, _compiled(_chain), lambda written: 2 * written)
        for dtype in (torch.float32, torch.float16)
    ),
    Row("model", "HiFi-GAN, 625 mel frames, compiled", torch.float32, _compiled(models.hifigan)),
]
