"""What a script finds in `torch.cuda` and its submodules: this device's functions, and refusals for the rest."""

import functools
import threading
from typing import Any, NoReturn

import torch
from tabulate import tabulate

from .. import _C
from .._api import device as _device
from .._api import streams as _streams
from .._api.graph import new_pool
from . import legacy

_ranges = threading.local()


class _Properties:
    """With a compute capability, from which scripts learn whether bfloat16 is fast."""

    def __init__(self, device: _streams.Device = None) -> None:
        self._own = _device.get_device_properties(device)
        self.major, self.minor = 8 if self._own._details["matrix_bfloat16"] else 7, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def __repr__(self) -> str:
        return repr(self._own)


def _generators() -> tuple[torch.Generator, ...]:
    return tuple(map(_C.default_generator, range(_device.device_count())))


def _set_rng_state_all(new_states: list[torch.Tensor]) -> None:
    for index, state in enumerate(new_states):
        _device.set_rng_state(state, index)


def _max_memory_reserved(device: _streams.Device = None) -> int:
    return int(_device.memory_stats(device).get("reserved_bytes.all.peak", 0))


def _memory_summary(device: _streams.Device = None, abbreviated: bool = False) -> str:
    return tabulate([(name, value) for name, value in _device.memory_stats(device).items() if ".all." in name])


def _graph(cuda_graph: _device.Graph, pool: Any = None, stream: Any = None, capture_error_mode: str = "") -> Any:
    """A capture takes in all the streams of its thread."""
    return _device.graph(cuda_graph, pool)


def _range_push(msg: str) -> None:
    vars(_ranges).setdefault("open", []).append(torch.profiler.record_function(msg).__enter__())


def _range_pop() -> None:
    if ranges := vars(_ranges).get("open"):
        ranges.pop().__exit__(None, None, None)


def _mark(msg: str) -> None:
    _range_push(msg)
    _range_pop()


_OTHER_NAMES: dict[str, Any] = {
    "init": _device._lazy_init,
    "device_of": lambda obj: _device.device(obj.device if obj.device.type == "metalops" else -1),
    "get_device_properties": _Properties,
    "get_device_capability": lambda device=None: (_Properties(device).major, 0),
    "is_tf32_supported": lambda: False,
    "default_stream": lambda device=None: _device.Stream(
        stream_id=0, device_index=_streams.index_of(device), device_type=_device.current_stream(device).device_type
    ),
    "set_stream": lambda stream: None if stream is None else torch.accelerator.set_stream(stream),
    "CUDAGraph": _device.Graph,
    "graph": _graph,
    "graph_pool_handle": new_pool,
    "is_current_stream_capturing": _C.is_capturing,
    "max_memory_reserved": _max_memory_reserved,
    "max_memory_cached": _max_memory_reserved,
    "memory_cached": _device.memory_reserved,
    "memory_summary": _memory_summary,
    "reset_max_memory_allocated": _device.reset_peak_memory_stats,
    "reset_max_memory_cached": _device.reset_peak_memory_stats,
    "reset_accumulated_memory_stats": torch.accelerator.reset_accumulated_memory_stats,
    "ipc_collect": lambda: None,  # processes share no memory of the device's, so there is none to collect
    "initial_seed": lambda: _generators()[_device.current_device()].initial_seed(),
    "seed": lambda: _device.manual_seed(torch.Generator().seed()),
    "seed_all": lambda: _device.manual_seed_all(torch.Generator().seed()),
    "get_rng_state_all": lambda: [generator.get_state() for generator in _generators()],
    "set_rng_state_all": _set_rng_state_all,
    # NVTX's ranges become the profiler's.
    "range": lambda msg, *args, **kwargs: torch.profiler.record_function(msg.format(*args, **kwargs)),
    "range_push": _range_push,
    "range_pop": _range_pop,
    "mark": _mark,
}


@functools.cache
def _refusal(name: str) -> type:
    """A class, so that it can still be imported, and named in annotations and `isinstance`."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{name} needs CUDA itself, and METALOPS_AS_CUDA has nothing to stand for it")

    return type(name, (), {"__new__": refuse})


def stands_in_for(name: str, value: Any) -> bool:
    """Not for what is private, what the module imported from elsewhere, or errors."""
    if name == "default_generators" or (name.endswith("Tensor") and name != "Tensor"):
        return not name.startswith("_")
    is_error = isinstance(value, type) and issubclass(value, BaseException)
    is_own = callable(value) and str(getattr(value, "__module__", "")).startswith("torch.cuda")
    return is_own and not is_error and not name.startswith("_")


def find(module: str, name: str) -> Any:
    if name == "default_generators":
        return _generators()
    if name.endswith("Tensor") and module == "torch.cuda":
        return legacy.named(name)
    is_shared = module.removeprefix("torch.cuda") in ("", ".graphs", ".memory", ".nvtx", ".random", ".streams")
    return (is_shared and (_OTHER_NAMES.get(name) or getattr(_device, name, None))) or _refusal(f"{module}.{name}")
