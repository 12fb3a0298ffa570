"""Makes CUDA the accelerator during a backward pass that starts on it.

A program that uses both devices needs this beside `accelerator_role`.
"""

from collections.abc import Sequence
from typing import Any

from .. import _C
from ._events import CUDA_STARTS
from ._mechanism import Function, replaces


# PyTorch sometimes restores the first of these names from the second.
@replaces("torch.autograd", "_engine_run_backward", "graph._engine_run_backward", when=CUDA_STARTS)
def run_backward(original: Function, t_outputs: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
    if not any(getattr(output, "is_cuda", False) for output in t_outputs):
        return original(t_outputs, *args, **kwargs)
    _C.lend_accelerator(True)
    try:
        return original(t_outputs, *args, **kwargs)
    finally:
        _C.lend_accelerator(False)
