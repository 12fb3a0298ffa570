"""Runs every sample of one case on the CPU and on the device."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map, tree_map_only

from torch_metalops._cli.results import DTYPES, OUTCOMES, RULES, Case, Result

from . import database, invariants
from .arguments import DEVICE, Arguments, on_cpu, tensors_in, with_gaps
from .compare import MismatchError, require, same_form, same_values
from .rules import rule_for

_NONCONTIGUOUS = "test_noncontiguous_samples"
_FALLBACK = re.compile(r"(\S+) has no metalops kernel")
# Errors that tell a user nothing, or that leave the device unusable.
_BREAKDOWN = re.compile(
    "INTERNAL ASSERT|device was lost|could not (compile|launch)|maximum recursion depth", re.IGNORECASE
)


class _Trial(NamedTuple):
    name: str
    function: Callable[..., Any]
    call: Arguments
    # The test of PyTorch's that it stands for, and whose tolerances it may use.
    test: str = "test_compare_cpu"
    # A dispatch mode sends some composite ops down another path, so only the non-contiguous trials are watched.
    watched: bool = False
    # What an error input must raise.
    raises: type[Exception] | None = None


class _Watcher(TorchDispatchMode):
    """Notes the ATen ops that take, or that make from nothing, a tensor of one dtype on the device."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.dtype = dtype
        self.reached: set[str] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # A mode turns conjugate views off, and some of PyTorch's host code then goes wrong on the CPU too.
        with torch._C._SetExcludeDispatchKeyGuard(torch.DispatchKey.Conjugate, False):
            result = func(*args, **kwargs or {})
        if any(t.dtype == self.dtype and not t.is_cpu for t in tensors_in(args) or tensors_in(result)):
            self.reached.add(func.name().removeprefix("aten::"))
        return result


def _pattern_like(tensor: torch.Tensor) -> torch.Tensor:
    """Multiples of 1/4, which every floating dtype holds exactly."""
    steps = torch.arange(tensor.numel()).view(tensor.shape)
    real, imaginary = ((steps * 7 + 1) % 11 - 5) / 4, (steps * 5 % 7 - 3) / 4
    return (torch.complex(real, imaginary) if tensor.is_complex() else real).to(tensor.dtype)


class _Check:
    def __init__(self, case: Case) -> None:
        self.case, self.op, self.rule = case, database.ENTRIES[case.entry], rule_for(case.entry)
        self.dtype = getattr(torch, case.dtype)
        self.watcher = _Watcher(self.dtype)

    def trials(self) -> Iterator[_Trial]:
        for index, sample in enumerate(self.op.sample_inputs("cpu", self.dtype, requires_grad=self.case.gradients)):
            if self.rule.keywords:
                sample.kwargs = self.rule.keywords(sample.kwargs)
            trials = self._of_gradients(sample) if self.case.gradients else self._of_values(sample)
            yield from (trial._replace(name=f"sample {index}{trial.name}") for trial in trials)
        # Error inputs bring their own dtypes, so they count in the first that the entry has.
        first = next(name for name in DTYPES if getattr(torch, name) in self.op.dtypes)
        if self.op.error_inputs_func and self.case.column == first:
            for index, item in enumerate(self.op.error_inputs("cpu")):
                yield _Trial(f"error input {index}", self.op, Arguments.of(item.sample_input), raises=item.error_type)

    def _of_values(self, sample: Any) -> Iterator[_Trial]:
        call = Arguments.of(sample)
        if not tensors_in(call) and self.op.name != "broadcast_shapes":
            call = call._replace(kwargs=call.kwargs | {"device": "cpu"})
        yield _Trial("", self.op, call)
        yield _Trial(", non-contiguous", self.op, call.noncontiguous(), _NONCONTIGUOUS, watched=True)
        if self.op.inplace_variant and not sample.broadcasts_input:
            yield _Trial(", in place", self.op.inplace_variant, call, "test_variant_consistency_eager")
        if not self.op.supports_out:
            return
        try:
            args, kwargs = call.copied_to("cpu")
            results = self.op(*args, **kwargs)
            blanks = {
                "strided": tree_map_only(torch.Tensor, lambda t: with_gaps(t.new_ones(t.shape)), results),
                "empty": tree_map_only(torch.Tensor, lambda t: t.new_empty(0), results),
            }
        except Exception:
            return
        for name, out in blanks.items():
            out = tuple(out) if isinstance(out, tuple) else out
            yield _Trial(f", {name} out=", self._into_out, call._replace(kwargs=call.kwargs | {"out": out}), "test_out")

    def _into_out(self, *args: Any, **kwargs: Any) -> Any:
        """Some of the CPU's kernels ignore the strides of `out`, so there the result goes through a dense copy."""
        dense = tree_map_only(torch.Tensor, lambda t: t.contiguous() if t.is_cpu else t, kwargs["out"])
        self.op(*args, **kwargs | {"out": dense})
        return tree_map(lambda out, result: out if out is result else out.copy_(result), kwargs["out"], dense)

    def _of_gradients(self, sample: Any) -> Iterator[_Trial]:
        def gradients(lay_out: Callable[[torch.Tensor], torch.Tensor], /, *args: Any, **kwargs: Any) -> Any:
            leaves = [t for t in tensors_in((args, kwargs)) if t.requires_grad]
            results = self.op(*args, **kwargs)
            results = sample.output_process_fn_grad(self.rule.canonical(results) if self.rule.canonical else results)
            results = [t for t in tensors_in(results) if t.requires_grad]
            if not (leaves and results):
                return ()
            weights = [lay_out(_pattern_like(t).to(t.device)) for t in results]
            return torch.autograd.grad(results, leaves, weights, allow_unused=True, materialize_grads=True)

        call = Arguments.of(sample)
        yield _Trial("", functools.partial(gradients, lambda t: t), call)
        spread = functools.partial(gradients, with_gaps)
        yield _Trial(", non-contiguous", spread, call.noncontiguous(), _NONCONTIGUOUS, watched=True)

    def _on_device(self, trial: _Trial) -> tuple[Any, Arguments]:
        args, kwargs = trial.call.copied_to(DEVICE)
        if self.rule.wide_statistics and "out" in kwargs:
            first, *statistics = kwargs["out"]
            kwargs["out"] = first, *(t.to(torch.promote_types(t.dtype, torch.float32)) for t in statistics)
        call = Arguments((*(on_cpu(a) if i in self.rule.on_cpu else a for i, a in enumerate(args)),), kwargs)
        try:
            with self.watcher if trial.watched else contextlib.nullcontext():
                return trial.function(*call.args, **call.kwargs), call
        finally:
            torch.accelerator.synchronize()

    def _tolerance(self, trial: _Trial, dtype: torch.dtype) -> tuple[float, float]:
        rtol, atol = database.tolerance(self.case.entry, trial.test, self.dtype, dtype)
        extra_rtol, extra_atol = self.rule.tolerance.get(self.case.column, (0, 0)) if atol else (0, 0)
        return max(rtol, extra_rtol), max(atol, extra_atol)

    def _compare(self, trial: _Trial, want: Any, after: Arguments, drew: bool) -> str:
        """Returns the rule that it needed, if any."""
        got, ours_after = self._on_device(trial)
        require(all(t.device.type == DEVICE for t in tensors_in(got)), "a result is not on the device")
        if self.rule.wide_statistics and not self.case.gradients:
            got = got[0], *(on_cpu(ours).to(theirs.dtype) for ours, theirs in zip(got[1:], want[1:], strict=True))
        same_form(got, want, self.rule.strides and not self.case.gradients)
        if self.case.gradients:
            reduce = invariants.finite if self.rule.random and drew else self.rule.compare_gradients
        else:
            reduce = self.rule.compare if drew or not self.rule.random else None

        def observed(result: Any, before: Arguments, after: Arguments) -> Any:
            """The results, then the arguments: an op may write to those, as batch norm does, or must leave them."""
            inputs = tensors_in([after.args, after.kwargs | {"out": None}])
            return reduce(before, on_cpu(result)) if reduce else on_cpu([result, inputs])

        def rerun(change: Callable[[Any], Any]) -> Any:
            call = change(trial.call)
            return observed(trial.function(*call.args, **call.kwargs), change(trial.call), call)

        ours, theirs = observed(got, trial.call, ours_after), observed(want, trial.call, after)
        needed = same_values(ours, theirs, rerun, functools.partial(self._tolerance, trial))
        return "own" if reduce or self.rule.keywords or (self.rule.canonical and self.case.gradients) else needed

    def run(self, trial: _Trial) -> Result | None:
        """None if the CPU doesn't take the call, or doesn't raise the error that OpInfo expects."""
        before = torch.get_rng_state()
        try:
            after = trial.call.copied_to("cpu")
            want = trial.function(*after.args, **after.kwargs)
            if trial.raises:
                return None
        except Exception as error:
            if not (trial.raises and isinstance(error, trial.raises)):
                return None
        try:
            if trial.raises:
                self._on_device(trial)
                raise MismatchError(f"no {trial.raises.__name__} was raised")
            drew = not torch.equal(before, torch.get_rng_state())
            return Result("passed", rule=self._compare(trial, want, after, drew))
        except Exception as error:
            if fallback := _FALLBACK.search(str(error)):
                return Result("fallback", fallback[1])
            where, message = f"{trial.name} ({str(trial.call)[:200]})", str(error).partition("\n")[0][:200]
            if isinstance(error, MismatchError):
                return Result("wrong", f"{where}: {message}")
            if _BREAKDOWN.search(str(error)):
                return Result("crashed", f"{where}: {message}")
            if not (trial.raises and isinstance(error, trial.raises)):
                return Result("error", f"{where}: {type(error).__name__}: {message}")
        return Result("passed")


def check(case: Case, announce: Callable[[str], None], verbose: bool = False) -> Result:
    """The worst result among the case's trials. `announce` hears of each before it runs."""
    checker, results = _Check(case), []
    for trial in checker.trials():
        announce(trial.name)
        if result := checker.run(trial):
            if verbose and result.outcome != "passed" and result not in results:
                print(f"  {result.outcome}: {result.detail}", flush=True)
            results.append(result)
    nothing_ran = Result("error", "the CPU takes none of its samples")
    worst = max(results, key=lambda r: (OUTCOMES.index(r.outcome), ["", *RULES].index(r.rule)), default=nothing_ran)
    return worst._replace(reached=tuple(sorted(checker.watcher.reached)))
