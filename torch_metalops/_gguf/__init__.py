"""Language models from GGUF files. `gguf`, `transformers` and `accelerate` are imported only when one is loaded."""

import os
from typing import Any

import torch

from . import ops as ops


def load_gguf(
    path: str | os.PathLike[str], *, dtype: torch.dtype | None = None, device: str | torch.device = "metalops"
) -> Any:
    """A transformers causal language model in eval mode, whose weights stay in their blocks on the device.

    `dtype` is that of its activations. docs/quantised.md has the default, and the architectures and block types.
    """
    from .loader import load

    return load(path, dtype, torch.device(device))
