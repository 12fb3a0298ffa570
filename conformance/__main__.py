"""Runs PyTorch's OpInfo tests on the device against the CPU, with fallback off.

A run goes on where the last one of the same build stopped. It exits with 1 if a result is wrong, if a case crashed, or
if one that passed in the saved results no longer does.
"""

import argparse
import collections
import os
import re
import sys
import time
from pathlib import Path

from tabulate import tabulate

from torch_metalops._cli import results as saved_results
from torch_metalops._cli.results import DTYPES, Case, Results, Setup

from . import database, workers
from .journal import Journal, build_stamp

_SECONDS_BETWEEN_LOGGED_LINES = 30


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m conformance", description=__doc__)
    add = parser.add_argument
    add("entries", nargs="*", help=r"regular expressions for whole names, such as add or 'linalg\..*'; default: all")
    add("-d", "--dtype", action="append", choices=DTYPES, help="may be repeated; default: all")
    add("--only", choices=["values", "gradients"], help="default: both")
    add("--failed", action="store_true", help="only the cases that did not pass last time")
    add("--again", action="store_true", help="also run the cases that this build already has a result for")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="worker processes; default: one for each core")
    add("--timeout", type=float, default=180, metavar="SECONDS", help="for one sample; default: 180")
    add("--folder", type=Path, default=Path("build/conformance"), help="for the results; default: build/conformance")
    add("-v", "--verbose", action="store_true", help="show every sample that fails, not only the worst")
    add("--save", action="store_true", help="run nothing, and copy the folder's results into the package")
    return parser


def _select(options: argparse.Namespace) -> list[Case]:
    for pattern in options.entries:
        if not any(re.fullmatch(pattern, name) for name in database.ENTRIES):
            raise ValueError(f"no OpInfo entry is named {pattern!r}")
    return [
        case
        for case in database.cases()
        if any(re.fullmatch(pattern, case.entry) for pattern in options.entries or [".*"])
        and case.dtype in (options.dtype or DTYPES)
        and options.only in (None, "gradients" if case.gradients else "values")
    ]


def _saved_for(setup: Setup) -> Results:
    """This hardware's saved results, for this release if it has any, or else those of any with the same back end."""
    saved = saved_results.load()
    similar = [other for other in saved if other.backend == setup.backend]
    similar.sort(key=lambda other: (other.hardware != setup.hardware, other.release != setup.release))
    return saved[similar[0]] if similar else {}


def _table(results: Results) -> str:
    header, rows = saved_results.summary(results)
    return tabulate(rows, header, "github")


def _save(journal: Journal) -> None:
    if not (found := journal.read()):
        raise ValueError("the folder holds no results")
    for setup, results in found.items():
        results = saved_results.load().get(setup, {}) | results
        # A pass rate means something only over all the entries.
        for column, count in collections.Counter(case.column for case in results).items():
            if count < (total := journal.totals(setup).get(column, 0)):
                print(f"{column} is left out: only {count} of its {total} entries have run")
                results = {case: result for case, result in results.items() if case.column != column}
        print(f"{setup}\n{_table(results)}\nsaved in {saved_results.save(setup, results)}")


def _run(options: argparse.Namespace, journal: Journal) -> bool:
    cases, setup, stamp = _select(options), workers.find_setup(), build_stamp()
    saved = _saved_for(setup)
    if options.failed:
        last = saved | journal.read().get(setup, {})
        cases = [case for case in cases if case in last and last[case].outcome != "passed"]
    known = {} if options.again else journal.read(stamp).get(setup, {})
    results = {case: known[case] for case in cases if case in known}
    print(f"{setup}: {len(cases)} cases, {len(results)} of them done before", flush=True)
    journal.start(setup, collections.Counter(case.column for case in database.cases()))
    started = shown = time.monotonic()
    terminal = sys.stderr.isatty()
    remaining = [case for case in cases if case not in results]
    for case, result in workers.run(remaining, options.jobs, options.timeout, options.verbose):
        journal.add(case, result, setup, stamp)
        results[case], now = result, time.monotonic()
        if terminal or now - shown > _SECONDS_BETWEEN_LOGGED_LINES:
            failed, shown = sum(r.outcome != "passed" for r in results.values()), now
            line = f"{len(results)}/{len(cases)} in {now - started:.0f} s, {failed} not passed: {case.entry}"
            print(f"\r\x1b[K{line}" if terminal else line, end="" if terminal else "\n", file=sys.stderr, flush=True)
    print("\r\x1b[K" * terminal, end="", file=sys.stderr, flush=True)

    good = True
    for case, result in sorted(item for item in results.items() if item[1].outcome != "passed"):
        regressed = case in saved and saved[case].outcome == "passed"
        good &= not regressed and result.outcome not in ("wrong", "crashed")
        print(f"{case.entry}, {case.column}: {result.outcome}{' (passed before)' * regressed}: {result.detail}")
    print(f"\n{_table(results)}")
    return good


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if options.jobs < 1 or not options.timeout > 0:
        parser.error("--jobs and --timeout must be positive")
    try:
        if options.save:
            _save(Journal(options.folder))
        elif not _run(options, Journal(options.folder)):
            parser.exit(1)
    except (ValueError, re.error, OSError, RuntimeError) as error:
        parser.exit(2, f"error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "\nstopped; the same command goes on from here\n")


if __name__ == "__main__":
    main()
