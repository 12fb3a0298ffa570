"""Has transformers' `generate` compile and replay its steps with a static cache, as it does on CUDA.

It does so only for a list of devices. On the software driver compiling would take longer than it saves.
"""

import copy
import types
from typing import Any

from .._api import device as _device
from ._mechanism import Function, replaces


@replaces("transformers.generation.utils", "GenerationMixin._valid_auto_compile_criteria")
def may_compile(original: Function, self: Any, model_kwargs: Any, generation_config: Any) -> Any:
    if self.device.type == "metalops" and _device.get_device_properties(self.device)._details["kind"] != "software":
        cache = model_kwargs.get("cache", model_kwargs.get("past_key_values"))
        if generation_config.compile_config is not None or getattr(cache, "is_compileable", False):
            generation_config = copy.copy(generation_config)
            generation_config.compile_config = types.SimpleNamespace(_compile_all_devices=True, fullgraph=False)
    return original(self, model_kwargs, generation_config)
