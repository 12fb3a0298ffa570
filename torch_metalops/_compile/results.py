"""A tensor that a graph returns under two names stays one tensor, as `y = x.contiguous()` leaves it in eager mode.

`operands.detach_results` gives each result a tensor of its own, since it can't tell these from the results that
Inductor merged. Dynamo's graph can.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import GraphModule, Node


def keep_identity(module: GraphModule, compile_: Callable[[], Callable[..., Any]]) -> Callable[..., Any]:
    results = module.graph.output_node().args[0]
    nodes = results if isinstance(results, tuple | list) else ()
    values = [node.meta.get("example_value") if isinstance(node, Node) else None for node in nodes]
    first: dict[int, int] = {}
    sources = [first.setdefault(id(v), i) if isinstance(v, torch.Tensor) else i for i, v in enumerate(values)]
    compiled = compile_()
    if sources == list(range(len(values))):
        return compiled

    @functools.wraps(compiled)
    def merged(*arguments: Any) -> Any:
        returned = compiled(*arguments)
        return [returned[source] for source in sources]

    return merged
