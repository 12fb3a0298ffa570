"""bitsandbytes' entry point for back ends. Its 4-bit kernels are in yaml/packed/bitsandbytes.yaml."""

import importlib

import torch


def register() -> None:
    """Called by whichever of the two packages is imported second."""
    importlib.import_module("bitsandbytes").supported_torch_devices.add("metalops")
    # Its 8-bit optimizers have no kernel for any device. The CPU's is made of ops that have.
    cpu = importlib.import_module("bitsandbytes.backends.cpu.ops")
    if update := getattr(cpu, "_optimizer_update_8bit_blockwise_cpu", None):
        torch.library.register_kernel("bitsandbytes::optimizer_update_8bit_blockwise", "metalops", update)
