"""Lets torchao pack int4 weights on this device, where it would first ask for CUDA's compute capability."""

from typing import Any

import torch

from ._mechanism import Function, replaces

_MODULE = "torchao.quantization.quantize_.workflows.int4.int4_tile_packed_to_4d_tensor"


@replaces(_MODULE, "Int4TilePackedTo4dTensor.from_hp")
def pack(original: Function, cls: type, hp_tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if hp_tensor.device.type != "metalops":
        return original(cls, hp_tensor, *args, **kwargs)
    from unittest import mock  # which is slow to import

    with mock.patch.object(torch.cuda, "get_device_capability", lambda *_: (8, 0)):
        return original(cls, hp_tensor, *args, **kwargs)
