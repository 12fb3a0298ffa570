"""Registers the device with Inductor, and compiles a graph with the settings that it needs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.device_interface import DeviceInterface, register_interface_for_device
from torch._inductor import config
from torch._inductor.codegen import common
from torch._inductor.compile_fx import compile_fx

from .. import _device
from . import eager
from .scheduling import Scheduling, Wrapper

_SETTINGS = {
    # Random ops are the device's own, so that a seed gives the numbers that it gives in eager mode.
    "fallback_random": True,
    # The patterns are tuned for CUDA's libraries, and the folding turns NaN * 0 into 0.
    "pattern_matcher": False,
    "joint_graph_constant_folding": False,
    # The device's convolutions and products take any strides.
    "layout_optimization": False,
    "comprehensive_padding": False,
    # These need Triton.
    "loop_ordering_after_fusion": False,
    "triton.coalesce_tiling_analysis": False,
    "triton.mix_order_reduction": False,
    "triton.cudagraphs": False,
    "max_autotune": False,
    "coordinate_descent_tuning": False,
}


class _Interface(DeviceInterface):
    """What Inductor asks when it splits a reduction."""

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
    def set_device(self, device_idx: int) -> str:
        return f"torch.metalops.set_device({device_idx})"

    def device_guard(self, device_idx: int) -> str:
        return f"torch.metalops.device({device_idx})"

    def synchronize(self) -> str:
        return "torch.metalops.synchronize()"


# Some releases load their own devices only while the table is empty.
common.get_device_op_overrides("cpu")
common.register_device_op_overrides("metalops", _WrapperLines())
common.register_backend_for_device("metalops", Scheduling, Wrapper)
register_interface_for_device("metalops", _Interface)


def compile_graph(graph: torch.fx.GraphModule, inputs: Sequence[Any], options: dict[str, Any]) -> Callable[..., Any]:
    """`options` are the Inductor settings that the caller's `mode` and `options` ask for."""
    name = "post_grad_custom_post_pass"
    settings = options | _SETTINGS | {name: eager.MarkEagerOps(options.get(name, getattr(config, name)))}
    compiled: Any = compile_fx(graph, inputs, config_patches=settings, decompositions=eager.decompositions())
    return compiled  # type: ignore[no-any-return]
