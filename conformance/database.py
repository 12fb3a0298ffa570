"""The entries of PyTorch's OpInfo database, and the tolerances that it gives them."""

import functools
from typing import Any

import torch
from torch.testing._internal import common_methods_invocations
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride

from torch_metalops._cli.results import DTYPES, Case
from torch_metalops._cli.selftest.closeness import default_tolerance

from .arguments import DEVICE

# The jiterator compiles CUDA source, so it has no meaning on another device.
ENTRIES: dict[str, Any] = {op.full_name: op for op in common_methods_invocations.op_db if "jiterator" not in op.name}

# OpInfo restores the generator after a random op, which would hide whether a sample drew any numbers.
vars(common_methods_invocations)["wrapper_set_seed"] = lambda op, *args, **kwargs: op(*args, **kwargs)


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
def tolerance(entry: str, test: str, tested: torch.dtype, dtype: torch.dtype) -> tuple[float, float]:
    """(rtol, atol) for a result of `dtype`, with the overrides that PyTorch's `test` would get on this device."""
    op, (rtol, atol) = ENTRIES[entry], default_tolerance(dtype)
    if dtype.is_floating_point or dtype.is_complex:
        for decorator in op.get_decorators("TestCommon", test, DEVICE, tested, {"op": op, "dtype": tested}):
            if isinstance(decorator, toleranceOverride) and tested in decorator.d:
                rtol, atol = max(rtol, decorator.d[tested].rtol), max(atol, decorator.d[tested].atol)
            elif isinstance(decorator, precisionOverride) and tested in decorator.d:
                atol = max(atol, decorator.d[tested])
    return rtol, atol
