"""Keeps CPU and CUDA programs working, now that PyTorch takes this device for the machine's accelerator."""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist

from .. import _C


def _share_with_cuda() -> None:
    """See csrc/torch/accelerator.h. A program that uses both devices lends the role for each CUDA backward pass."""
    _C.share_accelerator()
    autograd: Any = torch.autograd
    run_backward: Callable[..., Any] = autograd._engine_run_backward

    @functools.wraps(run_backward)
    def run_anywhere(outputs: Sequence[Any], *arguments: Any, **keywords: Any) -> Any:
        if not any(getattr(output, "is_cuda", False) for output in outputs):
            return run_backward(outputs, *arguments, **keywords)
        _C.lend_accelerator(True)
        try:
            return run_backward(outputs, *arguments, **keywords)
        finally:
            _C.lend_accelerator(False)

    autograd._engine_run_backward = run_anywhere


def _choose_default_collectives() -> None:
    """Without a back end named, `init_process_group` serves the accelerator alone. Ours runs on the CPU's."""
    config: Any = dist.distributed_c10d.BackendConfig
    parse = config.__init__

    @functools.wraps(parse)
    def parse_with_default(self: Any, backend: str) -> None:
        if backend == dist.Backend.UNDEFINED and torch._C._get_accelerator().type == "metalops":
            backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and dist.is_nccl_available() else "gloo"
        parse(self, backend)
        if self.device_backend_map.get("metalops") == "gloo":
            self.device_backend_map.setdefault("cpu", "gloo")

    config.__init__ = parse_with_default
    dist.Backend.default_device_backend_map["metalops"] = "gloo"
    dist.Backend.backend_capability["gloo"].append("metalops")


def _keep_data_parallel_in_place() -> None:
    """`nn.DataParallel` would move a CPU model to this device, and then fail: it can scatter only on CUDA.

    Told of no GPU, it calls the model where that is, as it does on MPS.
    """
    module: Any = importlib.import_module("torch.nn.parallel.data_parallel")
    find = module._get_available_device_type
    module._get_available_device_type = lambda: None if (found := find()) == "metalops" else found


def register() -> None:
    _keep_data_parallel_in_place()
    torch.cuda._lazy_call(_share_with_cuda)
    if dist.is_available():
        _choose_default_collectives()
