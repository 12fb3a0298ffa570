"""Where Hugging Face's libraries pick PyTorch's accelerator by themselves, and then stumble over its name.

Each is mended when it is imported, whether before this package or after.
"""

import os
from typing import Any

import wrapt

from .. import _C


def _mend_trainer(training_args: Any) -> None:
    """`TrainingArguments` and Accelerate each choose a device, and only Accelerate knows of this one.

    Where the former finds a GPU of its own, such as CUDA's, that one stays the default.
    """
    choose = training_args.TrainingArguments.device.fget

    def agree(self: Any) -> Any:
        chosen, state = choose(self), self.distributed_state
        if state is None or state.device.type != "metalops":
            return chosen
        if chosen.type == "cpu" or "ACCELERATE_TORCH_DEVICE" in os.environ:
            _C.claim_accelerator()
            self._n_gpu = min(self._n_gpu, 1)  # more would wrap the model in CUDA's DataParallel
        else:
            state.device = chosen
        return state.device

    training_args.TrainingArguments.device = property(agree, doc=choose.__doc__)


def _mend_hub_kernels(kernelize: Any) -> None:
    """`from_pretrained` looks for kernels on the Hub, which refuses a device that it has none for."""
    if validate := getattr(kernelize, "_validate_device_type", None):
        kernelize._validate_device_type = lambda name: None if name == "metalops" else validate(name)


def register() -> None:
    wrapt.register_post_import_hook(_mend_trainer, "transformers.training_args")
    wrapt.register_post_import_hook(_mend_hub_kernels, "kernels._internals.layer.kernelize")
