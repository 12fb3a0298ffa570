"""Registers the device with Inductor, and compiles a graph with the settings that it needs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.device_interface import DeviceInterface, register_interface_for_device
from torch._functorch import config as aot_config
from torch._inductor import config
from torch._inductor.codegen import common
from torch._inductor.compile_fx import compile_fx, compile_fx_inner

from .. import _compat
from .._api import device as _device
from . import eager, passes
from .replay import replayed
from .scheduling import Scheduling, Wrapper

_SETTINGS = {
    # Random ops are the device's own, so that a seed gives the numbers that it gives in eager mode.
    "fallback_random": True,
    # The patterns are tuned for CUDA's libraries, and the folding turns NaN * 0 into 0.
    "pattern_matcher": False,
    "joint_graph_constant_folding": False,
    # It also inverts an index that repeats elements, and then stores to only a part of the result.
    "loop_index_inversion_in_fusion": False,
    # The device's convolutions and products take any strides.
    "layout_optimization": False,
    "comprehensive_padding": False,
    # These checks are where `conform` gives an eager op's result the strides that generated kernels expect.
    "size_asserts": True,
    # Kernels take any alignment.
    "alignment_asserts": False,
    # These need Triton.
    "loop_ordering_after_fusion": False,
    "triton.coalesce_tiling_analysis": False,
    "triton.mix_order_reduction": False,
    "triton.cudagraphs": False,
    "max_autotune": False,
    "coordinate_descent_tuning": False,
}


class _Interface(DeviceInterface):
    """What Inductor asks when it splits a reduction, or meets a device without an index."""

    class Worker(DeviceInterface.Worker):
        current_device = staticmethod(_device.current_device)

    device: Any = _device.device
    current_device = staticmethod(_device.current_device)
    set_device = staticmethod(_device.set_device)
    device_count = staticmethod(_device.device_count)
    is_available = staticmethod(_device.is_available)
    synchronize = staticmethod(_device.synchronize)

    @classmethod
    def get_device_properties(cls, device: Any = None) -> Any:
        return _device.get_device_properties(device)

    @staticmethod
    def get_compute_capability(device: Any = None) -> int:
        return 0


class _WrapperLines(common.DeviceOpOverrides):
    def set_device(self, device_idx: int | str) -> str:
        return f"torch.metalops.set_device({device_idx})"

    def device_guard(self, device_idx: int | str) -> str:
        return f"torch.metalops.device({device_idx})"

    def synchronize(self) -> str:
        return "torch.metalops.synchronize()"


_compat.load_builtin_device_op_overrides()
common.register_device_op_overrides("metalops", _WrapperLines())
common.register_backend_for_device("metalops", Scheduling, Wrapper)
register_interface_for_device("metalops", _Interface)


def _compile_inner(graph: torch.fx.GraphModule, inputs: Sequence[Any], **keywords: Any) -> Any:
    with eager.fallbacks_for(graph):
        return compile_fx_inner(graph, inputs, **keywords)


def _compile_for_replay(graph: torch.fx.GraphModule, inputs: Sequence[Any], **keywords: Any) -> Any:
    """A forward graph returns what the program sees, and then what its backward pass needs."""
    output: Any = graph.graph.output_node()
    is_forward = not keywords.get("is_inference") and not keywords.get("is_backward")
    saved = {*range(len(output.args[0]))} - {*output.meta["user_visible_output_idxs"]} if is_forward else ()
    compiled = _compile_inner(graph, inputs, **keywords)
    if set(getattr(compiled, "device_types", ())) == {"metalops"}:
        compiled.current_callable = replayed(compiled.current_callable, saved)
    return compiled


def compile_graph(graph: torch.fx.GraphModule, inputs: Sequence[Any], options: dict[str, Any]) -> Callable[..., Any]:
    """`options` are the Inductor settings that the caller's `mode` and `options` ask for."""
    settings = options | _SETTINGS | passes.settings(options)
    replays = options.get("triton.cudagraphs", config.triton.cudagraphs)
    # A hit in AOTAutograd's cache would skip the inner compiler. Inductor's own cache still serves.
    with aot_config.patch({"enable_autograd_cache": False} if replays else {}):
        inner: Any = _compile_for_replay if replays else _compile_inner
        compiled: Any = compile_fx(graph, inputs, inner, settings, eager.decompositions())
    return compiled  # type: ignore[no-any-return]
