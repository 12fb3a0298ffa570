"""Gives transformers' packed GGUF layers this device's products. It has one kernel for all devices, from the Hub."""

from collections.abc import Callable
from typing import Any

from .._gguf import kernel
from ._mechanism import Event, Function, replaces

# Only then, or each program would be warned of a transformers whose layers are not these yet.
_waiting: list[Callable[[], None]] = []
_A_LOAD = Event("a GGUF file to be loaded onto the device", _waiting.append)


@replaces(
    "transformers.integrations.gguf.utils",
    "mul_mat_vec",
    "mul_mat_id",
    "dequantize_blocks",
    "GgufLinear._unpack_matmul",
    when=_A_LOAD,
)
def compute(original: Function, *args: Any, **kwargs: Any) -> Any:
    blocks = getattr(args[0], "weight", args[0])
    return (getattr(kernel, original.__name__) if blocks.device.type == "metalops" else original)(*args, **kwargs)


def apply() -> bool:
    """Whether it fits."""
    while _waiting:
        _waiting.pop()()
    return compute.state == "applied"
