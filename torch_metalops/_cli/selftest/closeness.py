"""When a result counts as the CPU's. `selftest`, conformance and the tests all ask here."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

# Applies a change to a call's nested arguments, and gives the CPU's results for those.
Rerun = Callable[[Callable[[Any], Any]], Any]
# (rtol, atol) for a dtype.
Tolerance = Callable[[torch.dtype], tuple[float, float]]

# We may be this many times as far from the float64 result as the CPU is.
_SLACK = 4
# The CPU's roundings at one element may happen to cancel, so its distance is the largest among so many nearby inputs,
# each within so many epsilons of the real one.
_NEARBY_INPUTS, _NEARBY_EPSILONS = 16, 8

_TOLERANCES = {
    torch.float16: (1e-3, 1e-5),
    torch.bfloat16: (1.6e-2, 1e-5),
    torch.float32: (1.3e-6, 1e-5),
    torch.float64: (1e-7, 1e-7),
}


def default_tolerance(dtype: torch.dtype) -> tuple[float, float]:
    """That of `torch.testing`."""
    return _TOLERANCES.get(dtype.to_real(), (0, 0))


def is_inexact(value: Any) -> bool:
    return torch.is_tensor(value) and (value.is_floating_point() or value.is_complex())


def _wide(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if dtype.is_complex else torch.float64 if dtype.is_floating_point else dtype


def widened(values: Any) -> Any:
    """A copy, with float64 for each floating tensor and dtype."""

    def widen(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value.detach().to(_wide(value.dtype), copy=True).requires_grad_(value.requires_grad)
        return _wide(value) if isinstance(value, torch.dtype) else value

    return tree_map(widen, values)


def _nearby(seed: int, values: Any) -> Any:
    """A copy whose floats are a little nearer to zero, so that they keep their signs and stay in most domains."""
    generator = torch.Generator().manual_seed(seed)

    def move(tensor: torch.Tensor) -> torch.Tensor:
        copy = tensor.detach().clone()
        if is_inexact(copy):
            shares = torch.rand(copy.shape, generator=generator, dtype=torch.float64)
            copy.mul_(1 - shares * _NEARBY_EPSILONS * torch.finfo(copy.dtype).eps)
        return copy.requires_grad_(tensor.requires_grad)

    return tree_map_only(torch.Tensor, move, values)


@contextlib.contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    usual = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(usual)


def _leaves(values: Any) -> list[Any]:
    leaves: list[Any] = tree_map_only(torch.Tensor, lambda t: t.detach().cpu().to_dense(), tree_leaves(values))
    return leaves


def _is_like(value: Any, tensor: torch.Tensor) -> bool:
    return is_inexact(value) and value.shape == tensor.shape and value.is_complex() == tensor.is_complex()


class _Cpu:
    """The CPU's results for other inputs, each made when it is first needed. A call that it refuses excuses nothing."""

    def __init__(self, rerun: Rerun) -> None:
        self._rerun = rerun
        self._results: dict[tuple[int | None, bool], list[Any]] = {}

    def result(self, index: int, seed: int | None, wide: bool) -> Any:
        if (seed, wide) not in self._results:
            move: Callable[[Any], Any] = (lambda values: values) if seed is None else functools.partial(_nearby, seed)
            self._results[seed, wide] = []
            # Integers are promoted to the default dtype.
            with contextlib.suppress(Exception), _default_dtype(torch.float64 if wide else torch.get_default_dtype()):
                self._results[seed, wide] = _leaves(self._rerun(lambda v: widened(move(v)) if wide else move(v)))
        return next(iter(self._results[seed, wide][index:]), None)

    def distances(self, index: int, theirs: torch.Tensor) -> Iterator[torch.Tensor]:
        """Of each element from float64: for the real inputs, and then for nearby ones."""
        for seed in (None, *range(_NEARBY_INPUTS)):
            narrow, exact = theirs if seed is None else self.result(index, seed, False), self.result(index, seed, True)
            if _is_like(narrow, theirs) and _is_like(exact, theirs):
                yield (narrow.to(_wide(theirs.dtype)) - exact).abs().nan_to_num(0, 0)


def _within_rounding(
    ours: torch.Tensor, theirs: torch.Tensor, index: int, cpu: _Cpu, tolerance: Tolerance, slack: float
) -> torch.Tensor:
    """Which elements are close to the CPU's, or not much further from float64 than the CPU's are."""
    wide, (rtol, atol) = _wide(ours.dtype), tolerance(ours.dtype)
    close = torch.isclose(ours.to(wide), theirs.to(wide), rtol, atol, equal_nan=True)
    if not _is_like(exact := cpu.result(index, None, True), ours):
        return close
    close |= torch.isclose(ours.to(wide), exact.to(ours.dtype).to(wide), rtol, atol, equal_nan=True)
    excess = (ours.to(wide) - exact).abs() - atol - rtol * exact.abs()
    for distance in cpu.distances(index, theirs) if slack else ():
        if close.logical_or_(excess <= slack * distance).all():
            break
    return close


def assert_same(
    got: Any, want: Any, rerun: Rerun | None = None, tolerance: Tolerance = default_tolerance, slack: float = _SLACK
) -> bool:
    """Compares nested results, element by element. Returns whether that needed the rule for rounding.

    The rule needs `rerun`. By it, an element that is not within `tolerance` of the CPU's may be as far from the float64
    result as the tolerance, plus `slack` times the CPU's own distance from that result at the same element.
    """
    got, want, cpu, needed = _leaves(got), _leaves(want), rerun and _Cpu(rerun), False
    if len(got) != len(want):
        raise AssertionError(f"{len(got)} results instead of {len(want)}")
    for index, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        if not (torch.is_tensor(ours) or torch.is_tensor(theirs)) and ours == theirs:
            continue
        rtol, atol = tolerance(getattr(theirs, "dtype", torch.float64))
        compare = functools.partial(
            torch.testing.assert_close, rtol=rtol, atol=atol, equal_nan=True, msg=f"result {index}: {{}}".format
        )
        try:
            compare(ours, theirs)
        except AssertionError:
            if not (cpu and is_inexact(theirs) and _is_like(ours, theirs) and ours.dtype == theirs.dtype):
                raise
            compare(torch.where(_within_rounding(ours, theirs, index, cpu, tolerance, slack), theirs, ours), theirs)
            needed = True
    return needed
