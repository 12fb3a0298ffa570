"""Leaves CUDA the accelerator until the program uses this device.

This one rewrites an entry in a table of PyTorch's C++ library: see csrc/torch/accelerator.h.
"""

from types import ModuleType

from .. import _C
from ._events import CUDA_STARTS
from ._mechanism import on_import


@on_import("torch", when=CUDA_STARTS)
def share_accelerator(torch: ModuleType) -> None:
    _C.share_accelerator()
