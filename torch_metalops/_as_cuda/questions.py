"""Questions about CUDA, whose answer depends on who asks."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from .. import _C
from . import module as _module
from .callers import Caller, caller


class _OurType(str):
    """This device's type, which a script finds equal to "cuda" too."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return other in ("metalops", "cuda") if caller() is Caller.SCRIPT else other == "metalops"

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, ("metalops",)

    def __ne__(self, other: object) -> bool:
        return other not in ("metalops", "cuda") if caller() is Caller.SCRIPT else other != "metalops"


_TYPE, _true_type, _truly_is_cuda = (
    _OurType("metalops"),
    vars(torch.device)["type"],
    vars(torch._C.TensorBase)["is_cuda"],
)


def _type(device: torch.device) -> str:
    found: str = _true_type.__get__(device)
    return _TYPE if found == "metalops" and caller() is Caller.SCRIPT else found


def _is_cuda(tensor: torch.Tensor) -> bool:
    return _truly_is_cuda.__get__(tensor) or (caller() is Caller.SCRIPT and tensor.device.type == "metalops")


def _by_caller(true: Callable[..., Any], for_scripts: Callable[..., Any]) -> Callable[..., Any]:
    """One object for all who ask, or the guards of `torch.compile` would fail."""

    @functools.wraps(true)
    def call(*args: Any, **kwargs: Any) -> Any:
        return (for_scripts if caller() is Caller.SCRIPT else true)(*args, **kwargs)

    return call


def _stand_in(module: ModuleType) -> None:
    """Classes and values can't wait to be called, so they are chosen when they are read."""
    base, others = type(module), set()
    for name, value in list(vars(module).items()):
        if not _module.stands_in_for(name, value):
            continue
        if inspect.isroutine(value):
            setattr(module, name, _by_caller(value, _module.find(module.__name__, name)))
        else:
            others.add(name)

    def read(self: ModuleType, name: str) -> Any:
        is_ours = name in others and caller() is Caller.SCRIPT
        return _module.find(module.__name__, name) if is_ours else base.__getattribute__(self, name)

    module.__class__ = type(base.__name__, (base,), {"__getattribute__": read})


def _autocast_dtype() -> torch.dtype:
    return torch.get_autocast_dtype("cuda" if caller() is Caller.TORCH else "metalops")


def install() -> None:
    _C.set_on_type(torch.device, "type", property(_type))
    setattr(torch.Tensor, "is_cuda", property(_is_cuda))  # noqa: B010
    torch.get_autocast_gpu_dtype = _autocast_dtype
    for name, module in list(sys.modules.items()):
        # Those of `amp` end in PyTorch's own, whose device is translated.
        if f"{name}.".startswith("torch.cuda.") and not name.startswith(("torch.cuda.amp", "torch.cuda._")):
            _stand_in(module)
    mps: Any = torch.backends.mps
    distributed = torch.distributed
    mps.is_available = _by_caller(mps.is_available, lambda: False)  # or a script on a Mac may prefer that
    if distributed.is_available():
        distributed.is_nccl_available = _by_caller(distributed.is_nccl_available, distributed.is_gloo_available)
