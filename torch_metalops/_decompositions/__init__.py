"""Ops that are computed from other device ops, in Python. Each module here mirrors a manifest file."""

import importlib
from collections.abc import Callable
from typing import Any

import torch
from torch._C._dynamo import eval_frame
from torch._decomp import decomposition_table

from .. import _C

# The second has the private ops that stand behind those of other libraries.
_LIBRARIES = {namespace: torch.library.Library(namespace, "IMPL") for namespace in ("aten", "metalops")}
# At a graph break, torch.compile would trace into an op. `torch.compiler.disable` says the same, but imports Dynamo.
_NEVER_COMPILED = eval_frame._FrameExecStrategy(eval_frame._FrameAction.SKIP, eval_frame._FrameAction.SKIP)


def _find(op: str, target: str) -> Callable[..., Any]:
    if target == "torch":
        name, _, overload = op.partition(".")
        return decomposition_table[getattr(getattr(torch.ops.aten, name), overload or "default")]
    module, _, function = target.rpartition(".")
    found: Callable[..., Any] = getattr(importlib.import_module(f".{module}", __name__), function)
    return found


def register() -> None:
    for op, key, target in _C.python_decompositions():
        function = _find(op, target)
        if target != "torch":
            eval_frame.set_code_exec_strategy(function.__code__, _NEVER_COMPILED)
        _LIBRARIES[op.rpartition("::")[0] or "aten"].impl(op, function, key)
