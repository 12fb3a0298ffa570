"""Times rows on one device. It runs in a process of its own, so that two devices share nothing."""

import collections
import gc
import importlib
import re
import statistics
import sys
import time
from dataclasses import dataclass, field

import torch

from . import compiled, models, ops, replay, wide, zoo
from .row import Call, Inputs, Row

_BATCHES = 7
_SECONDS_PER_BATCH = 0.015
# Under Vulkan, NVIDIA's driver lowers the clocks of an idle GPU and takes a while to raise them. Building or compiling
# a model leaves it idle for long enough.
_WARM_UP_SECONDS = collections.defaultdict(lambda: 0.05, model=1.5, zoo=1.5, fused=1.5, replay=1.5)


@dataclass
class Measurement:
    microseconds: float
    fingerprint: list[float]
    bytes_moved: float | None
    peak_bytes: int
    first_call_seconds: float
    launches: int = 0
    kernels: dict[str, tuple[int, float]] = field(default_factory=dict)


def select(pattern: str) -> list[Row]:
    rows = [row for module in (ops, wide, models, zoo, compiled, replay) for row in module.ROWS]
    return [row for row in rows if re.search(pattern, row.label)]


def _fingerprint(output: torch.Tensor) -> list[float]:
    """Weighted sums that every element of the output counts in."""
    flat = torch.nn.functional.pad(output.flatten().float(), (0, -output.numel() % 1021)).view(-1, 1021)
    weights = (torch.arange(len(flat)).cos() + 1).to(flat)
    return (flat * weights[:, None]).sum(0).tolist()


def _median_microseconds(call: Call, device: str, warm_up_seconds: float) -> float:
    def batch(calls: int) -> float:
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        torch.get_device_module(device).synchronize()
        return (time.perf_counter() - start) / calls

    calls, warm_at = 1, time.perf_counter() + warm_up_seconds
    while time.perf_counter() < warm_at:
        calls = max(1 if warm_up_seconds > 1 else 3, int(_SECONDS_PER_BATCH / batch(calls)))
    return statistics.median(batch(calls) for _ in range(_BATCHES)) * 1e6


def _launches(call: Call) -> int:
    before: int = torch.metalops.dispatch_count()
    call()
    return int(torch.metalops.dispatch_count() - before)


def _profile(call: Call) -> dict[str, tuple[int, float]]:
    """Each kernel's launches and microseconds in one call, by the GPU's own timestamps."""
    with torch.profiler.profile() as profiler:
        call()
    times = collections.defaultdict(list)
    for event in profiler.events() or []:
        if event.device_type == torch.autograd.DeviceType.PrivateUse1:
            times[event.name].append(event.time_range.elapsed_us())
    return {kernel: (len(each), sum(each)) for kernel, each in times.items()}


def _measure(row: Row, device: str, profile: bool, compiles: bool) -> Measurement:
    module = torch.get_device_module(device)
    call = row.prepare(Inputs(device, row.dtype, compiles))
    start = time.perf_counter()
    output = call()
    module.synchronize()
    first = time.perf_counter() - start
    on_cpu = row.checked_on_cpu and device == "cuda"
    fingerprint = _fingerprint(row.prepare(Inputs("cpu", row.dtype))() if on_cpu else output)
    moved = row.reads and (row.reads(output.numel()) + output.numel()) * output.element_size()
    del output
    if device != "cpu":
        module.reset_peak_memory_stats()
    microseconds = _median_microseconds(call, device, _WARM_UP_SECONDS[row.group])
    kernels = _profile(call) if profile and device == "metalops" else {}
    peak = module.max_memory_allocated() if device != "cpu" else 0
    launches = _launches(call) if device == "metalops" else 0
    return Measurement(microseconds, fingerprint, moved, peak, first, launches, kernels)


def measure(device: str, pattern: str, profile: bool, compiles: bool) -> tuple[str, dict[str, Measurement]]:
    """The device's name, and a measurement for each row's label."""
    if device == "metalops":
        importlib.import_module("torch_metalops")
    torch.backends.cudnn.allow_tf32 = False
    measurements = {}
    for row in select(pattern):
        measurements[row.label] = _measure(row, device, profile, compiles)
        print(f"{device}: {row.label}: {measurements[row.label].microseconds:.1f} µs", file=sys.stderr)
        gc.collect(2 if row.group in ("model", "zoo") else 1)
    return "CPU" if device == "cpu" else torch.get_device_module(device).get_device_name(), measurements
