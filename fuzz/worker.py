"""What a worker process does with each seed."""

import logging
import textwrap
import warnings

import torch

from .generate import generate
from .judge import judge
from .shrink import shrink


def prepare() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)


def run(shrinks: bool, seed: int, mode: str) -> str:
    """Prints the program if it fails, and returns the outcome."""
    program = generate(seed)
    outcome, detail = judge(program, mode)
    if outcome not in ("right", "refused by tracing"):
        if shrinks:
            program = shrink(program, lambda smaller: judge(smaller, mode).outcome == outcome)
            detail = judge(program, mode).detail
        print(f"{mode} --seed {seed} -n 1: {outcome}: {detail}\n{textwrap.indent(str(program), '    ')}\n", flush=True)
    return outcome
