"""Where "cuda" is an argument, it becomes this device's name."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

import torch
import wrapt
from torch.utils._device import _device_constructors

from .. import _C
from .callers import Caller, caller
from .hooks import after_import

Call = tuple[tuple[Any, ...], dict[str, Any]]

# Beside those that `torch.set_default_device` knows.
_FACTORIES = """
    empty_like full_like ones_like rand_like randint_like randn_like zeros_like normal from_file
    sparse_compressed_tensor
"""
_METHODS = "to new new_empty new_empty_strided new_full new_ones new_tensor new_zeros"
# The Python functions that are given a device's type, or a back end: by module, each one's path and parameter.
_PARAMETERS = {
    "torch": {
        "autocast.__init__": "device_type",
        "amp.GradScaler.__init__": "device",
        "amp.custom_fwd": "device_type",
        "amp.custom_bwd": "device_type",
        "random.fork_rng": "device_type",
        "profiler.profile.__init__": "activities",
    },
    "torch.jit": {"load": "map_location"} if hasattr(torch.jit, "load") else {},
    "torch.distributed.distributed_c10d": {"init_process_group": "backend", "new_group": "backend"},
    "torch.distributed": {"init_process_group": "backend", "new_group": "backend"},
    "torch.distributed.device_mesh": {"init_device_mesh": "device_type", "DeviceMesh.__init__": "device_type"},
}


def translated(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("metalops", value.index) if value.type == "cuda" else value
    return f"metalops{value[4:]}" if isinstance(value, str) and re.fullmatch(r"cuda(:\d+)?", value) else value


def _for_anyone(*args: Any, **kwargs: Any) -> Call:
    return tuple(map(translated, args)), {name: translated(value) for name, value in kwargs.items()}


def _outside_torch(*args: Any, **kwargs: Any) -> Call:
    return (args, kwargs) if caller() is Caller.TORCH else _for_anyone(*args, **kwargs)


def _about_autocast(*args: Any, **kwargs: Any) -> Call:
    """With no argument, `is_autocast_enabled` asks about CUDA."""
    return (args, kwargs) if caller() is Caller.TORCH else _for_anyone(*args or ["cuda"] * (not kwargs), **kwargs)


def _translated_parameter(name: str, value: Any) -> Any:
    if name == "backend" and isinstance(value, str) and "nccl" in value.lower():
        return "gloo"
    if name == "activities" and value:
        kinds = torch.profiler.ProfilerActivity
        return [kinds.PrivateUse1 if each == kinds.CUDA else each for each in value]
    return translated(value)


def _translating(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    position, default = [*parameters].index(name), parameters[name].default

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if position < len(args):
            args = *args[:position], _translated_parameter(name, args[position]), *args[position + 1 :]
        elif name in kwargs or default == "cuda":
            kwargs[name] = _translated_parameter(name, kwargs.get(name, default))
        return function(*args, **kwargs)

    return call


def _translate_parameters(module: Any) -> None:
    for path, parameter in _PARAMETERS[module.__name__].items():
        owner, name, function = wrapt.resolve_path(module, path)
        setattr(owner, name, _translating(function, parameter))


def _target(device: Any) -> Any:
    return "metalops" if device is None else f"metalops:{device}" if isinstance(device, int) else translated(device)


def _tensor_to_device(self: torch.Tensor, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return self.to(
        self.device if device is None and self.device.type == "metalops" else _target(device),
        None,
        non_blocking,
        **options,
    )


def _storage_to_device(self: Any, device: Any = None, non_blocking: bool = False) -> Any:
    return self.to(device=torch.device(_target(device)), non_blocking=non_blocking)


def _restore(storage: Any, location: str) -> Any:
    is_cuda = location != (ours := translated(location))
    return torch.serialization.default_restore_location(storage, ours) if is_cuda else None


def install() -> None:
    factories = {
        *_device_constructors(),
        *(getattr(torch, name) for name in _FACTORIES.split()),
        torch._C._nn._parse_to,
    }
    for function in (
        *filter(inspect.isbuiltin, factories),
        *(getattr(torch.Tensor, name) for name in _METHODS.split()),
    ):
        _C.intercept(function, _for_anyone, False)
    for function in (torch.device, torch.Generator, torch.Stream, torch.Event, torch.get_autocast_dtype):
        _C.intercept(function, _outside_torch, False)
    _C.intercept(torch.is_autocast_enabled, _about_autocast, True)
    setattr(torch.Tensor, "cuda", functools.wraps(torch.Tensor.cuda)(_tensor_to_device))  # noqa: B010
    for storage in (torch.UntypedStorage, torch.TypedStorage):
        setattr(storage, "cuda", _storage_to_device)  # noqa: B010
    torch.serialization.register_package(19, lambda storage: None, _restore)  # just before CUDA's own
    for module in _PARAMETERS:
        after_import(_translate_parameters, module)
