"""`python -m torch_metalops tune`: fits the tilings to this GPU, and reports what it then reaches."""

import os

import torch
from tabulate import tabulate

from ... import _C
from ..._api import device as _device
from .. import info
from . import tilings
from .workloads import workloads


def _tiling_row(timing: tilings.Timing, speed: float | None) -> tuple[object, ...]:
    rate = timing.flaw or f"{timing.flops / 1e9:,.1f}"
    return timing.tiling, str(timing.dtype).removeprefix("torch."), timing.side, rate, "best" if speed == 1 else ""


def _tune_current_device() -> bool:
    """False if any result was wrong."""
    print(f"### metalops:{_device.current_device()}, {_device.get_device_name()}\n", flush=True)
    tiers = tilings.time_tiers()
    speeds = tilings.speeds(tiers)
    file = _C.keep_tiling_speeds(speeds)
    timings = [_tiling_row(timing, speeds.get(timing.tiling)) for tier in tiers for timing in tier]
    print(tabulate(timings, ("tiling", "dtype", "side", "GFLOP/s", ""), "github", disable_numparse=True))
    kept = f"Kept in {file}." if os.path.exists(file) else f"NOT kept: {file} cannot be written."
    print(f"\n{kept}\n", flush=True)
    rows = [workload.measure() for workload in workloads(tiers[0][0].side)]
    print(
        tabulate(rows, ("", "GPU", f"CPU, float32, {torch.get_num_threads()} threads", "speed"), "github"), end="\n\n"
    )
    return os.path.exists(file) and not any("WRONG" in row for row in (*timings, *rows))


def run() -> int:
    """Prints a report in Markdown, and returns the exit status."""
    print(f"```\n{info.describe_machine()}\n```\n", flush=True)
    succeeded = []
    for index in range(_device.device_count()):
        with _device.device(index):
            succeeded.append(_tune_current_device())
    return 0 if succeeded and all(succeeded) else 1
