"""Times the same torch calls on metalops and on a baseline, checks that the results agree, and prints a table."""

import argparse
import collections
import os
import platform
import statistics
import subprocess

import torch
from tabulate import tabulate

from .measure import OUT_OF_MEMORY, Measurement, Measurements, measure, select
from .row import Row

# The relative distance allowed between two devices' fingerprints. Moves must agree to the rounding of those sums.
_TOLERANCES = {torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 5e-2}
_MOVE_TOLERANCE = 1e-5


def _agree(row: Row, ours: Measurement, theirs: Measurement) -> bool:
    got, want = torch.tensor(ours.fingerprint).double(), torch.tensor(theirs.fingerprint).double()
    moves = row.reads and row.group != "fused"
    return bool((got - want).norm() <= want.norm() * (_MOVE_TOLERANCE if moves else _TOLERANCES[row.dtype]))


def _bandwidth(measurement: Measurement) -> float:
    return (measurement.bytes_moved or 0) / measurement.microseconds


def _not_compared(mine: Measurement | str, other: Measurement | str, baseline: str) -> list[object]:
    """The row's cells. It has no times: one that nothing has checked doesn't count."""
    failed = isinstance(mine, str) and mine != OUT_OF_MEMORY and isinstance(other, Measurement)
    reasons = [f"{device}: {why}" for device, why in ((baseline, other), ("metalops", mine)) if isinstance(why, str)]
    return [None, None, "FAILED" if failed else "skipped", "; ".join(reasons)]


def report(rows: list[Row], ours: Measurements, theirs: Measurements, baseline: str) -> bool:
    """Prints the table. False if any result was wrong, or if only we failed, and not for lack of memory."""
    timed = {label: mine for label, mine in ours.items() if isinstance(mine, Measurement)}
    clones = [row for row in rows if row.group == "limit" and row.label in timed]
    limits = {row.dtype: _bandwidth(timed[row.label]) for row in reversed(clones)}
    table, speedups = [], collections.defaultdict(list)
    for row in rows:
        mine, other = ours[row.label], theirs[row.label]
        if isinstance(mine, str) or isinstance(other, str):
            table.append([*row.label.split(" | "), *_not_compared(mine, other, baseline)])
            continue
        speedup = other.microseconds / mine.microseconds
        speedups[row.group].append(speedup)
        note = ""
        if row.group in ("move", "fused") and row.dtype in limits:
            note = f"{_bandwidth(mine) / limits[row.dtype]:.0%} of clone"
        elif row.group == "limit":
            note = f"{_bandwidth(mine) / 1e6:.2f} TB/s"
        elif row.group in ("model", "zoo") and other.peak_bytes:
            note = f"{mine.peak_bytes / other.peak_bytes:.2f}x the memory"
        if row.group == "fused" or row.name.endswith("compiled"):
            note += f"; launches: {mine.launches}"
            note += f"; first call {mine.first_call_seconds:.1f} s (baseline {other.first_call_seconds:.1f} s)"
        if speedup < row.floor and baseline == "cuda":
            note += f"; below its floor of {row.floor}"
        verdict = f"{speedup:.2f}x" if _agree(row, mine, other) else "WRONG"
        table.append([*row.label.split(" | "), other.microseconds, mine.microseconds, verdict, note.removeprefix("; ")])
    print(tabulate(table, ["", "", "dtype", f"{baseline}, µs", "metalops, µs", "speed", ""], "github", floatfmt=".1f"))
    for group in ("move", "wide", "zoo"):
        if all_ := speedups[group]:
            print(f"\n{group}: geometric mean {statistics.geometric_mean(all_):.2f}x, least {min(all_):.2f}x")
    for label, mine in timed.items():
        if mine.kernels:
            print(f"\n{label}: {sum(time for _, time in mine.kernels.values()):.0f} µs in kernels")
        for kernel, (launches, time) in sorted(mine.kernels.items(), key=lambda item: -item[1][1])[:16]:
            print(f"{time:9.1f} µs {launches:5} x {kernel}")
    return all(line[-2] not in ("WRONG", "FAILED") for line in table)


def _system() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    commit = subprocess.getoutput("git describe --always --dirty 2>/dev/null")
    return f"{platform.platform()}, {memory:.0f} GiB, Python {platform.python_version()}, commit {commit or 'unknown'}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="?", default="", help="a regular expression over 'group | name | dtype'")
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    parser.add_argument("--baseline", choices=["cuda", "mps", "cpu"], default=best)
    parser.add_argument("--profile", action="store_true", help="also list each row's kernels, by GPU time")
    parser.add_argument("--compile-baseline", action="store_true", help="the compiled rows compile there too")
    options = parser.parse_args()
    if not (rows := select(options.rows)):
        parser.error(f"no row matches {options.rows!r}")
    os.environ["METALOPS_FALLBACK"] = "error"
    their_name, theirs = measure(options.baseline, options.rows, options.profile, options.compile_baseline)
    our_name, ours = measure("metalops", options.rows, options.profile, True)
    if options.baseline == "mps":
        print("\nWe have no figures from a Mac. Please paste all that follows into an issue.\n")
    print(f"system: {_system()}\n")
    for device, name in ((options.baseline, their_name), ("metalops", our_name)):
        print(f"{device}: {name}, torch {torch.__version__}\n")
    raise SystemExit(0 if report(rows, ours, theirs, options.baseline) else 1)


if __name__ == "__main__":
    main()
