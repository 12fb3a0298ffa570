"""torch.compile for the device. All use of Inductor's private API is in this package.

inductor.py   sets Inductor up for a graph
passes.py     what we change in a graph
eager.py      which ops are generated, and which stay the device's own
mutation.py   writes to part of a tensor
scheduling.py what is fused, and the call in Inductor's wrapper
plan.py       how a kernel's elements are shared among threads
kernel.py     a fused kernel: its loops, loads and stores
values.py     Inductor's scalar ops and index expressions, as Slang

This file imports none of them, since Inductor and Dynamo take seconds to import.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._prims_common import suggest_memory_format
from torch.utils._pytree import tree_leaves


def backend(
    graph: torch.fx.GraphModule, inputs: Sequence[Any], mode: str | None = None, options: dict[str, Any] | None = None
) -> Callable[..., Any]:
    """The backend "metalops": Inductor, with its modes and options."""
    compiler = torch._TorchCompileInductorWrapper(mode, options, None)
    compiled: Callable[..., Any] = compiler(graph, inputs)
    return compiled


def _uses_device(graph: torch.fx.GraphModule, inputs: Sequence[Any]) -> bool:
    values = [node.meta.get("example_value", node.meta.get("val")) for node in graph.graph.nodes]
    return any(isinstance(v, torch.Tensor) and v.device.type == "metalops" for v in tree_leaves([inputs, values]))


def _predict_convolutions() -> None:
    """Tracing expects contiguous results, but ours follow a channels-last operand, as in csrc/ops/conv/conv.cpp."""
    native: Any = torch._C
    predict = native._conv_determine_backend_memory_format

    def predict_anywhere(image: torch.Tensor, weight: torch.Tensor, method: Any) -> Any:
        if image.device.type != "metalops":
            return predict(image, weight, method)
        found = suggest_memory_format(image)
        return suggest_memory_format(weight) if found == torch.contiguous_format else found

    native._conv_determine_backend_memory_format = predict_anywhere


def _route_to_our_inductor() -> None:
    """Inductor has hooks for a device's kernels, but none for its decompositions or settings, so its caller is wrapped.

    Graphs that don't use the device pass through unchanged.
    """
    default: Any = torch._TorchCompileInductorWrapper
    named: Any = torch._TorchCompileWrapper
    compile_elsewhere, look_up = default.__call__, named.__init__

    @functools.wraps(compile_elsewhere)
    def compile_anywhere(self: Any, graph: torch.fx.GraphModule, inputs: Sequence[Any], **keywords: Any) -> Any:
        if not _uses_device(graph, inputs):
            return compile_elsewhere(self, graph, inputs, **keywords)
        from . import inductor

        return inductor.compile_graph(graph, inputs, self.config | (keywords.get("config_patches") or {}))

    # A source tree that is not installed has no entry point.
    @functools.wraps(look_up)
    def look_up_ours(self: Any, name: Any, *arguments: Any, **keywords: Any) -> None:
        look_up(self, backend if name == "metalops" else name, *arguments, **keywords)

    default.__call__, named.__init__ = compile_anywhere, look_up_ours


def register() -> None:
    _predict_convolutions()
    _route_to_our_inductor()
