"""Whether the device's results agree with the CPU's."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

Tolerance = Callable[[torch.dtype], tuple[float, float]]


class MismatchError(Exception):
    """The device gave a wrong result, and no error."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise MismatchError(problem)


def _pairs(got: Any, want: Any) -> list[tuple[Any, Any]]:
    got, want = tree_leaves(got), tree_leaves(want)
    require(len(got) == len(want), f"{len(got)} results instead of {len(want)}")
    return list(zip(got, want, strict=True))


def same_form(got: Any, want: Any, strides: bool = False) -> None:
    for index, (ours, theirs) in enumerate(_pairs(got, want)):
        require(type(ours) is type(theirs), f"result {index} is a {type(ours)} instead of a {type(theirs)}")
        if isinstance(theirs, torch.Tensor):
            forms = [(t.dtype, t.layout, list(t.shape), t.stride() if strides else "") for t in (ours, theirs)]
            require(forms[0] == forms[1], f"result {index} is {forms[0]} instead of {forms[1]}")


def _close(ours: torch.Tensor, theirs: torch.Tensor, tolerance: Tolerance) -> torch.Tensor:
    if not (ours.is_floating_point() or ours.is_complex()):
        return ours == theirs
    wide = torch.complex128 if ours.is_complex() else torch.float64
    return torch.isclose(ours.to(wide), theirs.to(wide), *tolerance(ours.dtype), equal_nan=True)


def same_values(
    got: Any, want: Any, tolerance: Tolerance, precise: Callable[[], Any], share: float, noise: float
) -> None:
    """Each element must be close to the CPU's, or to `precise()`, which is the CPU's in float64.

    The CPU's own rounding of intermediate values is not something that a kernel has to copy.
    Rule describes `share` and `noise`.
    """
    same_form(got, want)
    precise = functools.cache(precise)
    for index, (ours, theirs) in enumerate(_pairs(got, want)):
        if not isinstance(theirs, torch.Tensor):
            require(ours == theirs or (ours != ours and theirs != theirs), f"{ours} instead of {theirs}")
            continue
        ours, theirs = ours.to_dense(), theirs.to_dense()
        if (close := _close(ours, theirs, tolerance)).all():
            continue
        if share:
            close |= (ours - theirs).abs() <= share * theirs.abs().nan_to_num(0, 0).max()
        exact = next(iter(tree_leaves(precise())[index:]), None)
        if isinstance(exact, torch.Tensor) and exact.shape == ours.shape and exact.is_complex() == ours.is_complex():
            close |= _close(ours, exact.to(ours.dtype), tolerance)
            if noise and (ours.is_floating_point() or ours.is_complex()):
                close |= (ours - exact).abs() <= noise * (theirs - exact).abs().nan_to_num(0, 0).max()
        if not close.all():
            wrong, right = ours[~close].to(torch.complex128), theirs[~close].to(torch.complex128)
            worst = (wrong - right).abs().argmax()
            raise MismatchError(
                f"{len(wrong)} of {ours.numel()} elements of result {index} differ, "
                f"at worst {ours[~close][worst].item():.9g} instead of {theirs[~close][worst].item():.9g}"
            )
