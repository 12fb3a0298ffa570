"""Lets Ultralytics take this device's name. It passes a `torch.device` through, but takes other names for CUDA's."""

from typing import Any

import torch

from ._mechanism import Function, replaces


@replaces("ultralytics.utils.torch_utils", "select_device", everywhere=True)
def select_device(original: Function, device: Any = "", *args: Any, **kwargs: Any) -> Any:
    is_ours = isinstance(device, str) and device.partition(":")[0] == "metalops"
    return original(torch.device(device) if is_ours else device, *args, **kwargs)
