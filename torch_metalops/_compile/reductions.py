"""Has a reduction read a tensor that is stored anyway, rather than compute its elements again.

Inductor stores an operand only once it meets the op that needs it in memory. A bias's gradient is summed before the
product that takes the same tensor, and would repeat all the indexing that led to it.
"""

from typing import Any

import torch
from torch.fx import Node

from .nodes import RESHAPES, call_before, define_lowered, look_through, runs_eagerly

aten = torch.ops.aten

_VIEWS = (*RESHAPES, aten.permute.default)


def _store(operand: Any) -> Any:
    operand.realize()
    return operand


_STORED = define_lowered("stored(Tensor operand) -> Tensor", torch.clone, _store)


def _is_read_eagerly(node: Node) -> bool:
    return any(runs_eagerly(user) or (user.target in _VIEWS and _is_read_eagerly(user)) for user in node.users)


def sum_what_is_stored(graph: torch.fx.Graph) -> None:
    for node in graph.find_nodes(op="call_function", target=aten.sum.dim_IntList):
        source = look_through(node.args[0], *_VIEWS)
        if not runs_eagerly(node) and isinstance(source, Node) and _is_read_eagerly(source):
            node.update_arg(0, call_before(node, _STORED, node.args[0]))
