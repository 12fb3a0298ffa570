"""Whether a program has one right answer, so that any other is a fault."""

import torch

from torch_metalops._cli.selftest.closeness import is_inexact, widened

from .program import Program, Step, WideCasts

_MAX_ELEMENTS = 20_000
# Well inside the range of float16, and of the integers that floats are cast to.
_MAX_FLOAT = 5000


def _storage(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def _overlaps_itself(tensor: torch.Tensor) -> bool:
    places = torch.arange(tensor.untyped_storage().nbytes()).as_strided(tensor.shape, tensor.stride())
    return bool(len(places.unique()) < tensor.numel())


class _Run:
    """On the CPU, beside the same in float64. Where the two differ, the device may differ too."""

    def __init__(self, program: Program) -> None:
        self.values = program.arguments(program.storages())
        self._wide = program.arguments(widened(program.storages()))
        self._rounded: set[int] = set()

    def _may_write(self, step: Step) -> bool:
        target, *sources = (self.values[name] for name in step.operands)
        reads_itself = ".clone()" not in step.expression and _storage(target) in map(_storage, sources)
        leaves_range = not is_inexact(target) and target.element_size() < 4 and any(map(is_inexact, sources))
        dtypes = {value.dtype for value in self.values.values() if _storage(value) == _storage(target)}
        spoils_bools = torch.bool in dtypes and target.dtype != torch.bool
        return not (reads_itself or leaves_range or spoils_bools or _overlaps_itself(target))

    def take(self, step: Step) -> bool:
        reads_rounded = any(_storage(self.values[name]) in self._rounded for name in step.operands)
        if (step.jumps and reads_rounded) or not (step.result or self._may_write(step)):
            return False
        exec(step.source(), {"torch": torch}, self.values)
        with WideCasts():
            exec(step.source(), {"torch": torch}, self._wide)
        name = step.result or step.operands[0]
        value, exact = self.values[name], self._wide[name]
        if value.dtype == torch.complex32 or value.numel() > _MAX_ELEMENTS:
            return False
        if not is_inexact(value):
            return not reads_rounded and value.equal(exact)
        if step.rounds or reads_rounded or not value.to(exact.dtype).equal(exact):
            self._rounded.add(_storage(value))
        return bool((value.abs() <= _MAX_FLOAT).all())


def values_if_valid(program: Program) -> dict[str, torch.Tensor] | None:
    """Each variable after a run on the CPU. None if the CPU refuses a step, or if a step has no one right result."""
    try:
        run = _Run(program)
        return run.values if all(map(run.take, program.steps)) and {*program.outputs} <= {*run.values} else None
    except (RuntimeError, IndexError, ValueError, TypeError, KeyError):
        return None
