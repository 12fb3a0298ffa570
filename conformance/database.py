"""The entries of PyTorch's OpInfo database, and the tolerances that it gives them."""

import functools
from typing import Any

import torch
from torch.testing._comparison import default_tolerances
from torch.testing._internal import common_methods_invocations
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride

from torch_metalops._cli.results import DTYPES, Case

# The jiterator compiles CUDA source, so it has no meaning on another device.
ENTRIES: dict[str, Any] = {op.full_name: op for op in common_methods_invocations.op_db if "jiterator" not in op.name}

# OpInfo restores the generator after a random op, which would hide whether a sample drew any numbers.
vars(common_methods_invocations)["wrapper_set_seed"] = lambda op, *args, **kwargs: op(*args, **kwargs)

# Tolerances that were set for a compiler, or for one of these devices, don't count as an entry's own.
_OTHER_SUITES = ("Inductor", "Jit", "NNC", "DTensor", "EagerFusion", "Decomp", "Consistency")
_OTHER_DEVICES = ("mps", "xpu", "hpu")


def cases() -> list[Case]:
    """Every entry in each dtype that the CPU takes, then their gradients."""
    return [
        Case(name, dtype, gradients)
        for gradients in (False, True)
        for dtype in DTYPES
        for name, op in ENTRIES.items()
        if getattr(torch, dtype) in op.dtypes
        and (not gradients or getattr(torch, dtype) in op.supported_backward_dtypes("cpu"))
    ]


@functools.cache
def tolerance(entry: str, dtype: torch.dtype) -> tuple[float, float]:
    """(rtol, atol): the defaults of `torch.testing`, raised to the entry's own."""
    rtol, atol = default_tolerances(dtype)
    for item in ENTRIES[entry].decorators:
        suite, device = getattr(item, "cls_name", None) or "", getattr(item, "device_type", None)
        if device in _OTHER_DEVICES or any(name in suite for name in _OTHER_SUITES):
            continue
        for decorator in getattr(item, "decorators", [item]):
            if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                rtol, atol = max(rtol, decorator.d[dtype].rtol), max(atol, decorator.d[dtype].atol)
            elif isinstance(decorator, precisionOverride) and dtype in decorator.d:
                atol = max(atol, decorator.d[dtype])
    return rtol, atol
