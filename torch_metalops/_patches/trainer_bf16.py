"""Lets `Trainer` train in bfloat16, which is TRL's default. It allows that only on a list of devices."""

from .._api import device as _device
from ._mechanism import Function, replaces


@replaces("transformers.training_args", "is_torch_bf16_gpu_available")
def has_bfloat16(original: Function) -> bool:
    return original() or _device.is_available()
