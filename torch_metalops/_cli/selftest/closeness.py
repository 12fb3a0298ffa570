"""When a result counts as the CPU's."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only


def is_inexact(value: Any) -> bool:
    return torch.is_tensor(value) and (value.is_floating_point() or value.is_complex())


def _wide(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.complex128) if tensor.is_complex() else tensor.double()


def widened(values: Any) -> Any:
    return tree_map_only(torch.Tensor, lambda t: _wide(t) if is_inexact(t) else t.clone(), values)


def assert_same(got: Any, want: Any, precise: Callable[[], Any] | None = None, **tolerances: Any) -> None:
    """Compares nested results with `torch.testing.assert_close`.

    `precise()` gives the CPU's result in float64. An element may be close to that instead: the CPU's own rounding
    of intermediate values is not an error that a kernel has to copy.
    """
    got, want = (tree_map_only(torch.Tensor, lambda t: t.detach().cpu(), tree_leaves(v)) for v in (got, want))
    try:
        torch.testing.assert_close(got, want, equal_nan=True, **tolerances)
    except AssertionError:
        if precise is None:
            raise
        for ours, theirs, exact in zip(got, want, tree_leaves(precise()), strict=True):
            if is_inexact(theirs) and ours.shape == theirs.shape:
                exact = exact.detach().to(theirs.dtype)
                closer = (_wide(ours) - _wide(exact)).abs() < (_wide(ours) - _wide(theirs)).abs()
                theirs = torch.where(closer | (ours == exact), exact, theirs)
            torch.testing.assert_close(ours, theirs, equal_nan=True, **tolerances)
