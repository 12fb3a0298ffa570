"""Keeps the CPU and CUDA in a process group that names no back end.

Such a group serves the accelerator alone, which is this device from the import on. And our collectives need the CPU's.
"""

from typing import Any

import torch

from ._mechanism import Function, replaces


@replaces("torch.distributed.distributed_c10d", "BackendConfig.__init__")
def parse_backend(original: Function, self: Any, backend: str) -> None:
    accelerator = torch.accelerator.current_accelerator()
    if backend == torch.distributed.Backend.UNDEFINED and accelerator and accelerator.type == "metalops":
        has_nccl = torch.cuda.is_available() and torch.distributed.is_nccl_available()
        backend = "cpu:gloo,metalops:gloo,cuda:nccl" if has_nccl else "gloo"
    original(self, backend)
    if (backends := self.get_device_backend_map()).get("metalops") == "gloo":
        backends.setdefault("cpu", "gloo")
