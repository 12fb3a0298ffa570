"""Has transformers keep a GGUF file's weights packed when `device_map` names this device.

It would look for a kernel on the Hub, and widen every weight where it finds none.
"""

from typing import Any

import torch

from .._gguf import kernel
from . import gguf_layers
from ._mechanism import Function, replaces


def _is_ours(device_map: object) -> bool:
    places = device_map.values() if isinstance(device_map, dict) else [None]
    return all(isinstance(place, str | torch.device) and str(place).startswith("metalops") for place in places)


@replaces("transformers.quantizers.quantizer_gguf", "GgufHfQuantizer.validate_environment")
def choose_kernel(original: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """It is called with the device map, and again once the file's header has been read."""
    if _is_ours(kwargs.get("device_map")) and gguf_layers.apply():
        self.kernel = kernel
    if self.kernel is kernel and self.supported and self.header.has_quantized_weights:
        self.attn_requested = True  # or the model would get an attention kernel from the Hub, for another device
    else:
        original(self, *args, **kwargs)
