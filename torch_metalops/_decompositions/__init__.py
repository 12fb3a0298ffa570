"""Ops that are computed from other device ops, in Python. Each module here mirrors a manifest file."""

import importlib
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decomposition_table

from .. import _C

_LIBRARY = torch.library.Library("aten", "IMPL", "PrivateUse1")


def _find(op: str, target: str) -> Callable[..., Any]:
    if target == "torch":
        name, _, overload = op.partition(".")
        return decomposition_table[getattr(getattr(torch.ops.aten, name), overload or "default")]
    module, function = target.split(".")
    found: Callable[..., Any] = getattr(importlib.import_module(f".{module}", __name__), function)
    return found


def register() -> None:
    for op, target in _C.python_decompositions():
        _LIBRARY.impl(op, _find(op, target))
