"""Lets `torch.compile` work without `backend="metalops"`.

Inductor has hooks for a device's kernels, but none for its settings, so its caller is wrapped.
"""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _compile
from ._mechanism import Function, replaces


@replaces("torch", "_TorchCompileInductorWrapper.__call__")
def compile_graph(
    original: Function, self: Any, model_: torch.fx.GraphModule, inputs_: Sequence[Any], **kwargs: Any
) -> Any:
    if not _compile.uses_device(model_, inputs_):
        return original(self, model_, inputs_, **kwargs)
    return _compile.compile_graph(model_, inputs_, self.config | (kwargs.get("config_patches") or {}))
