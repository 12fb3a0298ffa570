"""Has Hugging Face's `Trainer` agree with Accelerate on the device.

Each chooses one, and only Accelerate knows of this one. Where `TrainingArguments` finds a GPU of its own, such as
CUDA's, that one stays the default. MPS does not: it is the same GPU, and cannot train beside this device.
"""

import os
from typing import Any

from .. import _C
from ._mechanism import Function, replaces


@replaces("transformers.training_args", "TrainingArguments.device")
def choose_device(original: Function, self: Any) -> Any:
    chosen, state = original(self), getattr(self, "distributed_state", None)
    if state is None or state.device.type != "metalops":
        return chosen
    if chosen.type in ("cpu", "mps") or "ACCELERATE_TORCH_DEVICE" in os.environ:
        _C.claim_accelerator()
        self._n_gpu = min(self._n_gpu, 1)  # more would wrap the model in CUDA's DataParallel
    else:
        state.device = chosen
    return state.device
