"""Lets safetensors load onto this device by its name.

It has a fixed list of names, but passes a plain index on to PyTorch, which takes that for the accelerator's.
"""

from typing import Any

import torch
import wrapt

from .._api import streams as _streams
from ._mechanism import Function, aliases, on_import


def _as_index(device: Any) -> Any:
    if not (isinstance(device, str | torch.device) and str(device).partition(":")[0] == "metalops"):
        return device
    _streams.accelerator()
    return _streams.index_of(device)


def _open(original: Function, instance: None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if "device" in kwargs:
        kwargs = kwargs | {"device": _as_index(kwargs["device"])}
    return original(*args[:2], *map(_as_index, args[2:3]), *args[3:], **kwargs)


@on_import("safetensors")
def take_name(safetensors: Any) -> None:
    """`safe_open` is a class that can't be subclassed. The proxy still serves `isinstance` and annotations."""
    proxy = wrapt.FunctionWrapper(safetensors.safe_open, _open)
    for module, name, _ in aliases("safetensors", "safe_open", safetensors.safe_open):
        setattr(module, name, proxy)
