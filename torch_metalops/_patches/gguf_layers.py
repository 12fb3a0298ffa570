"""Gives transformers' packed GGUF layers this device's products. It has one kernel for all devices, from the Hub."""

from typing import Any

from .._gguf import kernel
from ._mechanism import Function, replaces


@replaces(
    "transformers.integrations.gguf.utils",
    "mul_mat_vec",
    "mul_mat_id",
    "dequantize_blocks",
    "GgufLinear._unpack_matmul",
)
def compute(original: Function, *args: Any, **kwargs: Any) -> Any:
    blocks = getattr(args[0], "weight", args[0])
    return (getattr(kernel, original.__name__) if blocks.device.type == "metalops" else original)(*args, **kwargs)
