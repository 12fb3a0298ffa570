"""Keeps PEFT on the CPU in a program that has not used this device.

It takes PyTorch's accelerator for loading adapters and for some of its arithmetic, wherever the model is.
"""

from typing import Any

from .. import _C
from ._mechanism import Function, replaces


@replaces("peft.utils.other", "infer_device", everywhere=True)
def infer_device(original: Function) -> Any:
    found = original()
    return "cpu" if found == "metalops" and not _C.is_initialized() else found
