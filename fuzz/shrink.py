"""Cuts a failing program down to a few lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from .generate import PLAIN_VIEW
from .program import Program, Step
from .validity import values_if_valid


def _without(program: Program, dropped: set[int]) -> Program:
    """Also drops the steps that need those."""
    known, steps = {each.name for each in program.inputs}, []
    for index, step in enumerate(program.steps):
        if index not in dropped and known.issuperset(step.operands):
            steps.append(step)
            known.add(step.result)
    return replace(program, steps=tuple(steps), outputs=tuple(name for name in program.outputs if name in known))


def _bypassing(program: Program, gone: Step) -> Program:
    """Those that read the step's result read its first operand."""

    def rename(text: str) -> str:
        return re.sub(rf"\b{gone.result}\b", gone.operands[0], text)

    steps = [
        replace(step, expression=rename(step.expression), operands=tuple(map(rename, step.operands)))
        for step in program.steps
        if step is not gone
    ]
    return replace(program, steps=tuple(steps), outputs=tuple(dict.fromkeys(map(rename, program.outputs))))


def _simpler(program: Program) -> Iterator[Program]:
    count = len(program.steps)
    if program.gradients:
        yield replace(program, gradients=False)
    for size in sorted({count // 2, count // 4, 1} - {0}, reverse=True):
        for end in range(count, 0, -size):
            yield _without(program, set(range(end - size, end)))
    yield from (_bypassing(program, step) for step in program.steps if step.result)
    for name in program.outputs:
        yield replace(program, outputs=tuple(other for other in program.outputs if other != name))
    for each in program.inputs:
        others = tuple(other for other in program.inputs if other is not each)
        if not any(each.name in step.operands for step in program.steps):
            yield replace(program, inputs=others)
        elif each.view != PLAIN_VIEW:
            plain = replace(each, view=PLAIN_VIEW)
            yield replace(program, inputs=tuple(plain if other is each else other for other in program.inputs))


def shrink(program: Program, fails: Callable[[Program], bool]) -> Program:
    """Takes any simpler program that is valid and `fails`, until there is none."""
    tried = {program}
    while True:
        for candidate in _simpler(program):
            if candidate not in tried and values_if_valid(candidate):
                tried.add(candidate)
                if fails(candidate):
                    program = candidate
                    break
        else:
            return program
