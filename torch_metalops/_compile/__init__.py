"""torch.compile for the device. All use of Inductor's private API is in this package.

tracing.py        the programs that must not be compiled
results.py        a tensor that is returned under two names
flex_attention.py FlexAttention, as plain ops
inductor.py       sets Inductor up for a graph
passes.py         the order of our graph passes, and the small ones
eager.py          which ops are generated, and which stay the device's own
activations.py    the activations that are generated whole
mutation.py       writes to part of a tensor, and to inputs
widening.py       large copies that the next op doesn't need
products.py       what moves into a matrix product's kernel
epilogue.py       the pointwise ops among that, as Slang
operands.py       operands that Inductor would misread
recomputation.py  what a backward pass may compute again
saved_inputs.py   inputs that change before the backward pass reads them
nodes.py          what the passes share
scheduling.py     what is fused, and the call in Inductor's wrapper
plan.py           how a kernel's elements are shared among threads
kernel.py         a fused kernel: its loops, loads and stores
values.py         Inductor's scalar ops and index expressions, as Slang

This file imports none of them, since Inductor and Dynamo take seconds to import.
"""

import functools
import importlib.metadata
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
import wrapt
from torch.utils._pytree import tree_leaves


def backend(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """The backend "metalops": Inductor, with its modes and options. The `name` is only a label."""
    default: Any = torch._TorchCompileInductorWrapper(mode, options, None)
    return compile_graph(graph, inputs, default.config) if uses_device(graph, inputs) else default(graph, inputs)


def uses_device(graph: torch.fx.GraphModule, inputs: Sequence[Any]) -> bool:
    values = [node.meta.get("example_value", node.meta.get("val")) for node in graph.graph.nodes]
    return any(isinstance(v, torch.Tensor) and v.device.type == "metalops" for v in tree_leaves([inputs, values]))


def compile_graph(graph: torch.fx.GraphModule, inputs: Sequence[Any], options: dict[str, Any]) -> Callable[..., Any]:
    from . import flex_attention, inductor, results, tracing

    flex_attention.expand(graph)
    compile_ = functools.partial(inductor.compile_graph, graph, inputs, options)
    return tracing.compile_where_right(graph, inputs, lambda: results.keep_identity(graph, compile_))


def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    """Without our settings and passes, Inductor could give wrong numbers."""
    raise RuntimeError(
        'Inductor was called directly on a graph that uses metalops. Use torch.compile(..., backend="metalops"), '
        "which also works with METALOPS_PATCHES=off."
    )


class _Refusal:
    """Stands for our code generators until inductor.py registers them."""

    supports_caching = False
    __init__ = create = refuse


def _register_with_dynamo(registry: Any) -> None:
    """A source tree that is not installed has no entry point."""
    if not importlib.metadata.entry_points(group="torch_dynamo_backends", name="metalops"):
        registry.register_backend(backend, name="metalops")


def _register_with_inductor(common: Any) -> None:
    common.register_backend_for_device("metalops", _Refusal, _Refusal)


def register() -> None:
    wrapt.register_post_import_hook(_register_with_dynamo, "torch._dynamo.backends.registry")
    wrapt.register_post_import_hook(_register_with_inductor, "torch._inductor.codegen.common")
