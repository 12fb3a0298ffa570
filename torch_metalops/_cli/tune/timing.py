"""Times calls on any device, however slow."""

import statistics
import time
from collections.abc import Callable

import torch

# A driver lowers the clocks of an idle GPU, and takes some tenths of a second to raise them.
_WARM_UP_SECONDS = 0.3
_BATCHES, _BATCH_SECONDS = 5, 0.03


def time_batch(call: Callable[[], object], device: str, calls: int = 1) -> float:
    """The seconds of one call."""
    synchronize = torch.get_device_module(device).synchronize
    synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    synchronize()
    return (time.perf_counter() - start) / calls


def median_seconds(call: Callable[[], object], device: str) -> float:
    """Its kernels must have been compiled. A call that outlasts the warm-up is timed only once."""
    warm_at = time.perf_counter() + _WARM_UP_SECONDS
    if (seconds := time_batch(call, device)) > _WARM_UP_SECONDS:
        return seconds
    calls = 1
    while time.perf_counter() < warm_at:
        calls = max(1, int(_BATCH_SECONDS / time_batch(call, device, calls)))
    return statistics.median(time_batch(call, device, calls) for _ in range(_BATCHES))
