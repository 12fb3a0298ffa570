"""The rows that are compiled on metalops, and eager on the baseline."""

from collections.abc import Callable

import torch

from . import models
from .row import Call, Inputs, Row


def _on_metalops_compiled(prepare: Callable[[Inputs], Call]) -> Callable[[Inputs], Call]:
    return lambda new: torch.compile(prepare(new), dynamic=False) if new.device == "metalops" else prepare(new)


def _chain(new: Inputs) -> Call:
    x, y = new(8192, 8192), new(8192, 8192).flip(0)
    return lambda: (((x * 2 + y).relu() - 0.5).tanh() * y + x).abs()


ROWS = [
    *(
        Row("fused", "8 pointwise ops (8192, 8192)", dtype, _on_metalops_compiled(_chain), lambda written: 2 * written)
        for dtype in (torch.float32, torch.float16)
    ),
    Row("model", "HiFi-GAN, 625 mel frames, compiled", torch.float32, _on_metalops_compiled(models.hifigan)),
]
