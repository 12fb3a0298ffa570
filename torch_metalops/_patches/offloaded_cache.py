"""Lets transformers' offloaded cache work, which asks `torch.cuda` for the default stream of any device."""

from typing import Any

import torch

from .._api import streams as _streams
from ._mechanism import Function, replaces


@replaces("transformers.cache_utils", "torch.cuda.default_stream")
def default_stream(original: Function, device: Any = None) -> Any:
    is_ours = isinstance(device, torch.device) and device.type == "metalops"
    return _streams.current_stream(device) if is_ours else original(device)  # a device's streams share one queue
