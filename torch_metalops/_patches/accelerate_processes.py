"""Has Accelerate and `Trainer` share the work under `torchrun`, over Gloo.

They know how only for a list of devices, and otherwise let each process train alone. CUDA stays the default where there
is CUDA, as it does for one process.
"""

import os
from typing import Any

import torch

from .. import _settings
from .._api import device as _device
from .._api import streams as _streams
from ._mechanism import Function, on_import, replace


def _is_chosen(named: torch.device | None) -> bool:
    if named is not None and named.type == "metalops":
        return True
    if torch.cuda.is_available() and not _settings.AS_CUDA:
        torch.cuda.init()  # which makes CUDA the accelerator, unless the program has used this device
    accelerator = torch.accelerator.current_accelerator()
    return named is None and accelerator is not None and accelerator.type == "metalops" and _device.is_available()


@on_import("accelerate.state")
def add_device(state: Any) -> None:
    several_gpus = state.DistributedType.MULTI_GPU

    def prepare(
        original: Function, self: Any, cpu: bool = False, sagemaker_dp: bool = False, backend: Any = None
    ) -> Any:
        rank = int(os.environ.get("LOCAL_RANK", -1))
        if cpu or sagemaker_dp or rank == -1 or not _is_chosen(self.device):
            return original(self, cpu, sagemaker_dp, backend)
        _streams.accelerator()
        if self.device is None or self.device.index is None:
            self.device = torch.device("metalops", rank % _device.device_count())
        _device.set_device(self.device)
        if self.device.index != rank:  # processes share a device, and DDP would be given the rank for its index
            os.environ["ACCELERATE_BYPASS_DEVICE_MAP"] = "true"
        return backend if backend and _settings.AS_CUDA else "gloo", several_gpus

    def wait(original: Function, self: Any) -> None:
        if self.device.type == "metalops" and self.num_processes > 1:
            torch.distributed.barrier()  # on the current device, not on that of the rank's index
        else:
            original(self)

    replace([(state.PartialState, "_prepare_backend", prepare), (state.PartialState, "wait_for_everyone", wait)])
