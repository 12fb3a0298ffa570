"""Streams and events. A device's streams share one queue, so their work runs in the order of its launch."""

import contextlib
from typing import Any, cast

import torch

from .. import _C

Device = torch.device | str | int | None


def index_of(device: Device) -> int:
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if device.type != "metalops":
            raise ValueError(f"Expected a metalops device, but got: {device}")
        device = device.index
    return _C.current_device() if device is None else device


def accelerator() -> Any:
    """`torch.accelerator`, which until now may have meant CUDA."""
    _C.claim_accelerator()
    return torch.accelerator


class Stream(torch.Stream):
    """As `torch.cuda.Stream`. The priority has no effect."""

    def __new__(cls, device: Device = None, priority: int = 0, **identity: int) -> "Stream":
        accelerator()
        new: Any = super().__new__
        if identity:
            return cast(Stream, new(cls, **identity))
        return cast(Stream, new(cls, torch.device("metalops", index_of(device)), priority=priority))


class _AnyEventOfOurs(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.Event) and instance.device.type == "metalops"


class Event(torch.Event, metaclass=_AnyEventOfOurs):
    """As `torch.cuda.Event`, within one process. It makes plain `torch.Event`s, whose methods refuse a subclass."""

    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> "Event":
        if interprocess:
            raise NotImplementedError("metalops events cannot be shared between processes")
        accelerator()
        return cast(Event, torch.Event("metalops", enable_timing=enable_timing, blocking=blocking))


def current_stream(device: Device = None) -> Stream:
    current = accelerator().current_stream(index_of(device))
    return Stream(stream_id=current.stream_id, device_index=current.device_index, device_type=current.device_type)


def stream(stream: torch.Stream | None) -> contextlib.AbstractContextManager[object]:
    """A context in which `stream` is the current one. With None, it does nothing."""
    return contextlib.nullcontext() if stream is None else stream
