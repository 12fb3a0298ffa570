"""Keeps PEFT on the CPU in a program that has not used this device.

It takes PyTorch's accelerator for loading adapters and for some of its arithmetic, wherever the model is. On a Mac it
takes MPS, so there a program that has used this device is given that.
"""

from typing import Any

from .. import _C
from ._mechanism import Function, replaces


@replaces("peft.utils.other", "infer_device", everywhere=True)
def infer_device(original: Function) -> Any:
    found = original()
    if _C.is_initialized():
        return "metalops" if found == "mps" else found
    return "cpu" if found == "metalops" else found
