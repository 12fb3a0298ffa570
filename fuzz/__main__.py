"""Runs random programs on the device against the CPU, and shrinks each that fails.

It exits with 1 if the device gave a wrong result, or an error that PyTorch's tracing on the CPU doesn't.
"""

import argparse
import collections
import functools
import multiprocessing
import os
import random
from concurrent.futures import ProcessPoolExecutor

import torch
from tabulate import tabulate

from . import worker
from .judge import MODES, OUTCOMES


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    add = parser.add_argument
    add("modes", nargs="*", metavar="mode", help=f"programs take these in turn; default: {' '.join(MODES)}")
    add("-n", "--programs", type=int, default=1000, help="default: 1000")
    add("--seed", type=int, default=random.randrange(10**9), help="of the first program; default: a new one")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="worker processes; default: one for each core")
    add("--no-shrink", action="store_true", help="show failures as they were generated")
    return parser


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if options.programs < 1 or options.jobs < 1:
        parser.error("--programs and --jobs must be positive")
    if unknown := set(options.modes) - set(MODES):
        parser.error(f"no mode is named {unknown.pop()!r}; use: {' '.join(MODES)}")
    seeds, turns = range(options.seed, options.seed + options.programs), options.modes or MODES
    modes = [turns[seed % len(turns)] for seed in seeds]
    print(f"{options.programs} programs from seed {options.seed}, on torch {torch.__version__}", flush=True)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"), worker.prepare) as pool:
        outcomes = list(pool.map(functools.partial(worker.run, not options.no_shrink), seeds, modes))
    counts = collections.Counter(zip(modes, outcomes, strict=True))
    rows = [[mode, *(counts[mode, outcome] for outcome in OUTCOMES)] for mode in dict.fromkeys(turns)]
    print(tabulate(rows, ["", *OUTCOMES], "github"))
    parser.exit(1 if {"error", "wrong"} & set(outcomes) else 0)


if __name__ == "__main__":
    main()
