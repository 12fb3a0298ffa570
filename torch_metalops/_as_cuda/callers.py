"""Who is told what. A name that a script passes on works everywhere, but only a script hears of CUDA."""

import enum
import functools
import sys


class Caller(enum.Enum):
    # Its arguments for new tensors and for autocast are translated, since they come from a script. Nothing else is.
    TORCH = enum.auto()
    # It knows this device, or would load CUDA's code. Every name is translated, and every question answered truly.
    LIBRARY = enum.auto()
    # Anything else, and so the packages that hold models. It is also told that this device is CUDA.
    SCRIPT = enum.auto()


_TORCH = {"torch", "functorch", "torchgen", "wrapt", *sys.stdlib_module_names}
_LIBRARIES = {
    *("accelerate", "diffusers", "peft", "safetensors", "transformers", "trl", "torch_metalops"),
    *("lightning", "lightning_fabric", "pytorch_lightning"),
    *("torchaudio", "torchcodec", "torchvision", "torch_geometric", "torch_scatter", "torch_sparse", "pyg_lib"),
    *("bitsandbytes", "hqq", "optimum", "torchao"),
    *("apex", "cupy", "deepspeed", "flash_attn", "kernels", "liger_kernel", "numba", "transformer_engine", "triton"),
    *("xformers", "whisper.timing"),
}


@functools.cache
def _kind(module: str) -> Caller:
    root = module.partition(".")[0]
    if root in _LIBRARIES or module in _LIBRARIES:
        return Caller.LIBRARY
    return Caller.TORCH if root in _TORCH else Caller.SCRIPT


def caller() -> Caller:
    """Of the function that calls this."""
    frame = sys._getframe(1).f_back
    return _kind(str(frame.f_globals.get("__name__"))) if frame else Caller.TORCH
