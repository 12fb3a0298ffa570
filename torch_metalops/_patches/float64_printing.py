"""Prints tensors on a device without float64.

PyTorch chooses a format in float64, unless the device is one of a fixed few.
"""

from typing import Any

import torch

from ._events import NO_FLOAT64, lacks_float64
from ._mechanism import Function, replaces


@replaces("torch._tensor_str", "_Formatter.__init__", when=NO_FLOAT64)
def choose_format(original: Function, self: Any, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> None:
    """`tensor` holds only the elements that will be printed, which have to come to the host anyway."""
    original(self, tensor.cpu() if lacks_float64(tensor) else tensor, *args, **kwargs)
