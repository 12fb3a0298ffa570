"""Keeps FlexAttention's masks on the CPU in a program that has not used this device.

They are made on PyTorch's accelerator, unless a device is named.
"""

from typing import Any

import torch

from .. import _C, _settings
from ._mechanism import Function, replaces


@replaces("torch.nn.attention.flex_attention", "create_block_mask", "create_mask")
def create(original: Function, *args: Any, **kwargs: Any) -> Any:
    is_default = len(args) < 6 and kwargs.get("device") is None  # the sixth parameter
    if is_default and not (_settings.AS_CUDA or torch.compiler.is_compiling() or _C.is_initialized()):
        kwargs["device"] = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    return original(*args, **kwargs)
