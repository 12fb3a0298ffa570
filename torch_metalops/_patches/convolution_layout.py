"""Tells tracing that a convolution's result follows a channels-last operand.

It expects a contiguous result from a device that it doesn't know. csrc/ops/conv/conv.cpp makes the real choice.
"""

from typing import Any

import torch
from torch._prims_common import suggest_memory_format

from ._mechanism import Function, replaces


@replaces("torch._C", "_conv_determine_backend_memory_format")
def predict_layout(original: Function, image: torch.Tensor, weight: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if image.device.type != "metalops":
        return original(image, weight, *args, **kwargs)
    found = suggest_memory_format(image)
    return suggest_memory_format(weight) if found == torch.contiguous_format else found
