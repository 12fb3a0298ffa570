"""Lets DLPack share a tensor within this device. PyTorch looks for it under its default name."""

from typing import Any

import torch
from torch.utils.dlpack import DLDeviceType

from ._mechanism import Function, replaces


@replaces("torch", "Tensor.__dlpack_device__")
def describe_device(original: Function, self: torch.Tensor) -> Any:
    return (DLDeviceType.kDLExtDev, self.device.index) if self.device.type == "metalops" else original(self)
