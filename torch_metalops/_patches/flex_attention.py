"""Lets FlexAttention run on this device, with autocast. It has a fixed list of devices."""

import importlib
from typing import Any

import torch

from ._mechanism import Function, on_import, replace

_AUTOCAST = torch._C._dispatch_key_parse("AutocastPrivateUse1")


def _validate(original: Function, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> None:
    if query.device.type != "metalops":
        original(query, key, value)


@on_import("torch.nn.attention.flex_attention", fixed_in="2.16")
def add_device(module: Any) -> None:
    ops = importlib.import_module("torch._higher_order_ops.flex_attention")
    forward, backward = ops.flex_attention, ops.flex_attention_backward

    def in_lower_precision(*args: Any, **kwargs: Any) -> Any:
        dtype = torch.get_autocast_dtype("metalops")
        operands = [each if each.dtype == torch.float64 else each.to(dtype) for each in args[:3]]
        with torch._C._ExcludeDispatchKeyGuard(torch.DispatchKeySet(_AUTOCAST)):
            return forward(*operands, *args[3:], **kwargs)

    replace([(module, "_validate_device", _validate)])
    if _AUTOCAST not in forward.py_kernels:
        forward.py_impl(_AUTOCAST)(in_lower_precision)
        backward.fallthrough(_AUTOCAST)
