"""A seeded minute of `make fuzz`, and that the fuzzer notices what it should."""

import pytest
import torch

from fuzz import judge
from fuzz.generate import PLAIN_VIEW, generate
from fuzz.program import Input, Program, Step
from fuzz.shrink import shrink
from fuzz.validity import values_if_valid

pytestmark = pytest.mark.filterwarnings("ignore")
PROGRAMS = {"eager": 12, "captured": 4, "compiled": 10, "dynamic": 3, "replayed": 3}
MODES = [mode for mode, count in PROGRAMS.items() for _ in range(count)]


@pytest.mark.parametrize(("seed", "mode"), list(enumerate(MODES)))
def test_a_random_program(seed, mode):
    program = generate(seed)
    verdict = judge.judge(program, mode)
    assert verdict.outcome in ("right", "refused by tracing"), f"{verdict}\n{program}"


def test_a_planted_fault_is_found_and_shrunk(monkeypatch):
    flip = torch.Tensor.flip
    monkeypatch.setattr(torch.Tensor, "flip", lambda x, dim: flip(x, dim) if x.is_cpu else x.clone())

    def fails(program):
        return ".flip" in str(program) and judge.judge(program, "eager").outcome == "wrong"

    small = shrink(next(filter(fails, map(generate, range(200)))), fails)
    assert len(small.steps) <= 2
    assert fails(small)


def test_a_gradient_may_be_nearer_the_exact_one_but_a_cast_must_round(monkeypatch):
    steps = Step("v", "(a * 683).to(torch.bfloat16)", ("a",)), Step("w", "v.sin()", ("v",), rounds=True)
    program = Program(6, 6, (torch.float32,), (Input("a", 0, PLAIN_VIEW),), steps, ("w",), gradients=True)
    assert judge.judge(program, "compiled").outcome == "right"
    monkeypatch.setattr(judge, "_compiled", lambda *_: lambda a: [(a * 683).sin().bfloat16()])
    assert judge.judge(program, "compiled").outcome != "right"


@pytest.mark.parametrize(
    "steps",
    [
        [Step("v", "a[1:]", ("a",)), Step("w", "a[:-1]", ("a",)), Step("", "v.copy_(w)", ("v", "w"))],
        [Step("v", "a.unfold(0, 2, 1)", ("a",)), Step("", "v.add_(1)", ("v",))],
        [Step("v", "a / 3", ("a",), rounds=True), Step("w", "v.floor()", ("v",), jumps=True)],
    ],
    ids=["a copy that overlaps", "a write to shared elements", "a jump after rounding"],
)
def test_a_program_with_several_right_answers_is_not_used(steps):
    def program(steps):
        return Program(4, 4, (torch.float32,), (Input("a", 0, PLAIN_VIEW),), tuple(steps))

    assert values_if_valid(program(steps[:-1]))
    assert not values_if_valid(program(steps))
