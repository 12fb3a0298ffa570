"""Times rows on one device. They run in a process of their own, so that two devices share nothing."""

import collections
import gc
import importlib
import multiprocessing
import re
import statistics
import sys
import time
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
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


# By label: a row's measurement, or why there is none.
Measurements = dict[str, Measurement | str]
OUT_OF_MEMORY = "out of memory"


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
    on_cpu = row.checked_on_cpu and device in ("cuda", "mps")
    fingerprint = _fingerprint(row.prepare(Inputs("cpu", row.dtype))() if on_cpu else output)
    moved = row.reads and (row.reads(output.numel()) + output.numel()) * output.element_size()
    del output
    has_peak = device in ("cuda", "metalops")
    if has_peak:
        module.reset_peak_memory_stats()
    microseconds = _median_microseconds(call, device, _WARM_UP_SECONDS[row.group])
    kernels = _profile(call) if profile and device == "metalops" else {}
    peak = module.max_memory_allocated() if has_peak else 0
    launches = _launches(call) if device == "metalops" else 0
    return Measurement(microseconds, fingerprint, moved, peak, first, launches, kernels)


def _open(device: str) -> str:
    """Readies this process, and returns the device's name."""
    torch.backends.cudnn.allow_tf32 = False
    if device == "metalops":
        importlib.import_module("torch_metalops")
    if device == "mps":
        torch.mps.set_per_process_memory_fraction(1.0)  # our limit too: its own would make a small Mac swap
    return device.upper() if device in ("cpu", "mps") else torch.get_device_module(device).get_device_name()


def _measure_by_label(label: str, device: str, profile: bool, compiles: bool) -> Measurement:
    (row,) = select(f"^{re.escape(label)}$")
    measurement = _measure(row, device, profile, compiles)
    gc.collect(2 if row.group in ("model", "zoo") else 1)
    return measurement


def _reason(error: Exception) -> str:
    if isinstance(error, BrokenProcessPool):
        return "its process died"
    if isinstance(error, torch.OutOfMemoryError) or OUT_OF_MEMORY in str(error):  # MPS raises a RuntimeError
        return OUT_OF_MEMORY
    return " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())[:100]


def measure(device: str, pattern: str, profile: bool, compiles: bool) -> tuple[str, Measurements]:
    """The device's name, and each row's result. A failure may ruin the device, so a new process follows it."""
    name, labels = "", collections.deque(row.label for row in select(pattern))
    measurements: Measurements = {}
    while labels:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            name = process.submit(_open, device).result()
            while labels:
                label = labels.popleft()
                try:
                    measured = process.submit(_measure_by_label, label, device, profile, compiles).result()
                except Exception as error:
                    measurements[label] = _reason(error)
                    print(f"{device}: {label}: {type(error).__name__}: {error}", file=sys.stderr)
                    break
                measurements[label] = measured
                print(f"{device}: {label}: {measured.microseconds:.1f} µs", file=sys.stderr)
    return name, measurements
