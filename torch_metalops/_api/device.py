"""`torch.metalops`: the device's functions, with the meaning that they have in `torch.cuda`."""

import collections as _collections
import typing as _typing
import warnings as _warnings

import torch as _torch

from .. import _C
from .graph import Graph as Graph
from .graph import graph as graph
from .shader import compile_shader as compile_shader
from .streams import Device as _Device
from .streams import Event as Event
from .streams import Stream as Stream
from .streams import accelerator as _accelerator
from .streams import current_stream as current_stream
from .streams import index_of as _index
from .streams import stream as stream

# What waits for a device's first use.
_queued_calls: list[_typing.Callable[[], None]] = []


def __getattr__(name: str) -> bool:
    # Activation checkpointing replays a device's random numbers only if this is true.
    if name == "_initialized":
        return _C.is_initialized()
    raise AttributeError(f"module 'torch.metalops' has no attribute '{name}'")


def _lazy_init() -> None:
    _C.open()
    if _C.refusals() and get_device_properties()._details["kind"] == "software":
        cause = "; ".join(_C.refusals())
        _warnings.warn(f"metalops is using a software driver, which runs slowly on the CPU, as {cause}", stacklevel=2)
    while _queued_calls:
        _queued_calls.pop()()


def _is_in_bad_fork() -> bool:
    return _C.is_in_bad_fork()


def is_available() -> bool:
    """Whether there is a usable GPU or software driver."""
    return device_count() > 0


def is_initialized() -> bool:
    """Whether a device has been used. PyTorch asks for this by name."""
    return _C.is_initialized()


def device_count() -> int:
    return _C.device_count()


def current_device() -> int:
    return _C.current_device()


def set_device(device: _Device) -> None:
    """Makes `device` the current one. A negative index does nothing."""
    if (index := _index(device)) >= 0:
        _C.set_device(index)


class device:  # noqa: N801
    """A context in which `device` is the current one."""

    def __init__(self, device: _Device) -> None:
        self._index = _index(device)
        self._previous = -1

    def __enter__(self) -> None:
        self._previous = current_device()
        set_device(self._index)

    def __exit__(self, *exception: object) -> None:
        set_device(self._previous)


def get_device_properties(device: _Device = None) -> _C.DeviceProperties:
    return _C.properties(_index(device))


def get_device_name(device: _Device = None) -> str:
    return get_device_properties(device).name


def _has_float64() -> bool:
    return _torch.float64 in _accelerator().get_device_capability(current_device())["supported_dtypes"]


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """bfloat16 works on every device. Without emulation, it asks for matrix hardware that takes it."""
    return including_emulation or bool(get_device_properties()._details["matrix_bfloat16"])


def get_amp_supported_dtype() -> list[_torch.dtype]:
    """The dtypes that `torch.autocast` may compute in. PyTorch asks for this by name."""
    return [_torch.float16, _torch.bfloat16]


def manual_seed(seed: int) -> None:
    """Seeds the current device's random numbers. Needs no driver."""
    _C.default_generator(current_device()).manual_seed(int(seed))


def manual_seed_all(seed: int) -> None:
    """Seeds every device's random numbers. Needs no driver."""
    # A generator checks the seed's range, and wraps a negative one.
    _C.seed_default_generators(_torch.Generator().manual_seed(int(seed)).initial_seed())


def _generator(device: _Device) -> _torch.Generator:
    get_device_properties(device)  # raises unless there is such a device
    return _C.default_generator(_index(device))


def get_rng_state(device: _Device = "metalops") -> _torch.Tensor:
    """The state of the device's default generator, as bytes on the CPU."""
    return _generator(device).get_state()


def set_rng_state(new_state: _torch.Tensor, device: _Device = "metalops") -> None:
    _generator(device).set_state(new_state)


def synchronize(device: _Device = None) -> None:
    """Waits for all work on the device, and raises any error that a kernel found."""
    if device is not None or _C.is_initialized():  # torch.profiler calls this even in a CPU program
        _C.synchronize(_index(device))


def memory_stats(device: _Device = None) -> dict[str, _typing.Any]:
    return _accelerator().memory_stats(_index(device)) if _C.is_initialized() else _collections.OrderedDict()


def memory_allocated(device: _Device = None) -> int:
    """Bytes held by tensors."""
    return int(memory_stats(device).get("allocated_bytes.all.current", 0))


def max_memory_allocated(device: _Device = None) -> int:
    return int(memory_stats(device).get("allocated_bytes.all.peak", 0))


def memory_reserved(device: _Device = None) -> int:
    """Bytes taken from the driver, whether in tensors or in the cache."""
    return int(memory_stats(device).get("reserved_bytes.all.current", 0))


def reset_peak_memory_stats(device: _Device = None) -> None:
    _accelerator().reset_peak_memory_stats(_index(device))


def empty_cache() -> None:
    """Gives unused memory back to the driver."""
    if _C.is_initialized():
        _accelerator().empty_cache()


def mem_get_info(device: _Device = None) -> tuple[int, int]:
    """The device's free and total bytes."""
    free, total = _accelerator().get_memory_info(_index(device))
    return free, total


def set_per_process_memory_fraction(fraction: float, device: _Device = None) -> None:
    """Limits what this process takes from the driver. Beyond it, allocations raise `torch.OutOfMemoryError`."""
    if not isinstance(fraction, float):
        raise TypeError("Invalid type for fraction argument, must be `float`")
    if not 0 <= fraction <= 1:
        raise ValueError(f"Invalid fraction value: {fraction}. Allowed range: 0~1")
    _C.set_memory_limit(_index(device), int(fraction * get_device_properties(device).total_memory))


def fallback_counts() -> dict[str, int]:
    """Calls that ran on the CPU since the start, by op name."""
    return _C.fallback_counts()


def dispatch_count() -> int:
    """Kernels launched since the start."""
    return _C.counters()["dispatches"]
