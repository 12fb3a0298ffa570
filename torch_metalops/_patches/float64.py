"""Printing and GradScaler on a device without float64.

PyTorch uses float64 in both, unless the device is one of a fixed few. It has no hook for either, so they are wrapped.
"""

import functools
from typing import Any

import torch
from torch import _tensor_str

from .._api import device as _device


def _lacks_float64(tensor: torch.Tensor | None) -> bool:
    if tensor is None or tensor.device.type != "metalops":
        return False
    return not _device.get_device_properties(tensor.device)._details["float64"]


class _Single(torch.Tensor):
    """A scale that stays in float32. Its reciprocal there is the float64 one, rounded."""

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def double(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        return self


def register() -> None:
    measure: Any = _tensor_str._Formatter.__init__
    unscale = torch.amp.GradScaler.unscale_

    @functools.wraps(measure)
    def measure_on_the_host(self: Any, shown: torch.Tensor) -> None:
        """`shown` holds only the elements that will be printed, which have to come to the host anyway."""
        measure(self, shown.cpu() if _lacks_float64(shown) else shown)

    @functools.wraps(unscale)
    def unscale_in_float32(self: Any, optimizer: torch.optim.Optimizer) -> None:
        scale = getattr(self, "_scale", None)
        if scale is None or not _lacks_float64(scale):
            return unscale(self, optimizer)
        self._scale = scale.as_subclass(_Single)
        try:
            unscale(self, optimizer)
        finally:
            self._scale = scale

    _tensor_str._Formatter.__init__ = measure_on_the_host  # type: ignore[method-assign]
    torch.amp.GradScaler.unscale_ = unscale_in_float32  # type: ignore[method-assign]
