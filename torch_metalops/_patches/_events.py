"""What patches wait for, so that a program that doesn't need one never gets it."""

from collections.abc import Callable

import torch

from .._api import device as _device
from ._mechanism import Event


def _has_float64(device: torch.device | int) -> bool:
    return bool(_device.get_device_properties(device)._details["float64"])


def lacks_float64(tensor: torch.Tensor) -> bool:
    return tensor.device.type == "metalops" and not _has_float64(tensor.device)


def _on_device_without_float64(callback: Callable[[], None]) -> None:
    def check() -> None:
        if not all(map(_has_float64, range(_device.device_count()))):
            callback()

    if _device.is_initialized():
        check()
    else:
        _device._queued_calls.append(check)


def _if_built_with_mps(callback: Callable[[], None]) -> None:
    if torch.backends.mps.is_built():  # asking whether it is available would open the GPU
        callback()


CUDA_STARTS = Event("CUDA to start", lambda callback: torch.cuda._lazy_call(callback))
HAS_MPS = Event("a build of torch with MPS", _if_built_with_mps)
NO_FLOAT64 = Event("a device without float64", _on_device_without_float64)
