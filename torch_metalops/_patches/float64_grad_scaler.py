"""Lets `GradScaler` work on a device without float64.

It inverts its scale in float64, everywhere but on MPS.
"""

from typing import Any

import torch

from ._events import NO_FLOAT64, lacks_float64
from ._mechanism import Function, replaces


class _Float32Scale(torch.Tensor):
    """A scale that stays in float32. Its reciprocal there is the float64 one, rounded."""

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def double(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        return self


@replaces("torch.amp.grad_scaler", "GradScaler.unscale_", when=NO_FLOAT64)
def unscale(original: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
    scale = getattr(self, "_scale", None)
    if scale is None or not lacks_float64(scale):
        return original(self, *args, **kwargs)
    self._scale = scale.as_subclass(_Float32Scale)
    try:
        return original(self, *args, **kwargs)
    finally:
        self._scale = scale
