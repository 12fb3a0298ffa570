"""Whether the device's results agree with the CPU's."""

import contextlib
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from torch_metalops._cli.selftest import closeness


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


def same_values(got: Any, want: Any, rerun: closeness.Rerun, tolerance: closeness.Tolerance) -> str:
    """Returns the rule that this needed, if any. `tolerance` is the entry's own, which is the last resort."""
    same_form(got, want)
    with contextlib.suppress(AssertionError):
        return "rounding" if closeness.assert_same(got, want, rerun) else ""
    try:
        closeness.assert_same(got, want, rerun, tolerance)
    except AssertionError as error:
        raise MismatchError(" ".join(str(error).replace("Tensor-likes are not close!", "").split())) from None
    return "own"
