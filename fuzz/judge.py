"""Runs a program on the device in one mode, and compares it with the CPU."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from torch_metalops._api import graph as graphs
from torch_metalops._cli.selftest.closeness import assert_same, is_inexact

from .program import Program, WideCasts, numbers

DEVICE = "metalops"
MODES = ("eager", "captured", "compiled", "dynamic", "replayed")
# Only the last two are the device's faults. docs/limits.md has the kinds of "traced wrongly".
OUTCOMES = ("right", "refused by tracing", "traced wrongly", "error", "wrong")
_OPTIONS: dict[str, dict[str, Any]] = {"dynamic": {"dynamic": True}, "replayed": {"mode": "reduce-overhead"}}
# A compiled function is captured at its second call.
_CALLS_BEFORE_REPLAY = 2

Function = Callable[..., list[torch.Tensor]]


class Verdict(NamedTuple):
    outcome: str
    detail: str = ""


def _weights(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    return [numbers(tensor.numel(), 9, tensor.dtype).view(tensor.shape) for tensor in tensors]


def _observe(
    program: Program, function: Function, flats: list[torch.Tensor], device: str, weights: Sequence[torch.Tensor] = ()
) -> list[torch.Tensor]:
    """The results, the inputs and their whole storages afterwards, and any gradients of their weighted sum."""
    leaves = [flat.to(device, copy=True) for flat in flats]
    for storage, leaf in enumerate(leaves):
        leaf.requires_grad_(program.gradients and is_inexact(leaf) and storage != program.frozen)
    storages = [leaf.clone() for leaf in leaves]
    arguments = list(program.arguments(storages).values())
    seen = [*function(*arguments), *arguments, *storages]
    if terms := [(t, w.to(device)) for t, w in zip(seen, weights or _weights(seen), strict=False) if t.requires_grad]:
        differentiable, weights = zip(*terms, strict=True)
        wanted = [leaf for leaf in leaves if leaf.requires_grad]
        seen += torch.autograd.grad(differentiable, wanted, weights, materialize_grads=True)
    return [tensor.detach().cpu().resolve_conj().resolve_neg() for tensor in seen]


def _with_wide_casts(function: Function) -> Function:
    def run(*arguments: torch.Tensor) -> list[torch.Tensor]:
        with WideCasts():
            return function(*arguments)

    return run


def _captured(function: Function) -> Function:
    def replay(*arguments: torch.Tensor) -> list[torch.Tensor]:
        with graphs.graph(graph := graphs.Graph()):
            results = function(*arguments)
        graph.replay()
        return results

    return replay


def _compiled(program: Program, mode: str, device: str) -> Function:
    """After calls on other numbers or sizes, so that nothing may be left from them."""
    torch.compiler.reset()
    options = _OPTIONS.get(mode, {})
    if device == "cpu":
        options = {"backend": "aot_eager", "dynamic": options.get("dynamic")}
    function: Function = torch.compile(program.function(), **options)
    if mode == "dynamic":
        larger = replace(
            program, rows=program.rows + 2 * (program.rows > 1), columns=program.columns + 2 * (program.columns > 1)
        )
        with contextlib.suppress(RuntimeError, IndexError, ValueError):
            _observe(larger, larger.function(), larger.storages(), "cpu")
            _observe(larger, function, larger.storages(), device)
    for call in range(_CALLS_BEFORE_REPLAY if mode == "replayed" else 0):
        _observe(program, function, program.storages(10 * call + 10), device)
    return function


def _compare(program: Program, mode: str, device: str, want: list[torch.Tensor]) -> Verdict:
    def rerun(change: Callable[[Any], Any]) -> Any:
        wide = change(torch.float32) == torch.float64
        function = _with_wide_casts(program.function()) if wide else program.function()
        return _observe(program, function, change(program.storages()), "cpu", change(_weights(want)))

    try:
        function = program.function()
        if mode != "eager":
            function = _captured(function) if mode == "captured" else _compiled(program, mode, device)
        got = _observe(program, function, program.storages(), device)
    except Exception as error:
        return Verdict("error", f"{type(error).__name__}: {error}"[:400])
    try:
        assert_same(got, want, rerun)
    except AssertionError as error:
        return Verdict("wrong", " ".join(str(error).split()))
    return Verdict("right")


def judge(program: Program, mode: str) -> Verdict:
    try:
        want = _observe(program, program.function(), program.storages(), "cpu")
    except RuntimeError:
        if not program.gradients:
            raise
        return judge(replace(program, gradients=False), mode)  # it overwrites what a gradient needs
    verdict = _compare(program, mode, DEVICE, want)
    if verdict.outcome == "right" or mode in ("eager", "captured"):
        return verdict
    traced = _compare(program, mode, "cpu", want).outcome
    if verdict.outcome == "error":
        return verdict._replace(outcome="error" if traced == "right" else "refused by tracing")
    return verdict._replace(outcome="traced wrongly" if traced == "wrong" else "wrong")
