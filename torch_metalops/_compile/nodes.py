"""What our graph passes ask of a node, and do to one."""

from typing import Any

import torch
from torch._inductor import lowering
from torch._inductor.virtualized import V
from torch._ops import OpOverload
from torch.fx.node import map_arg

aten = torch.ops.aten

# Generated kernels index in 32 bits; eager ops split larger tensors.
MAX_ELEMENTS = 2**30
# What products and their fusions compute in, in the order that csrc/kernels/fusion.cpp numbers them.
DTYPES = (torch.float32, torch.float16, torch.bfloat16)
RESHAPES = (aten.view.default, aten.reshape.default, aten._unsafe_view.default)
CAST = torch.ops.prims.convert_element_type.default
_LIBRARY = torch.library.Library("metalops_inductor", "DEF")


def operand_of(node: Any, *ops: Any) -> Any:
    """Its first, if it is one of these ops, and otherwise None."""
    return node.args[0] if getattr(node, "target", None) in ops else None


def look_through(node: Any, *ops: Any) -> Any:
    """What any chain of these ops starts from: the node itself, if it is none of them."""
    while (operand := operand_of(node, *ops)) is not None:
        node = operand
    return node


def is_transpose(node: Any) -> bool:
    return getattr(node, "target", None) is aten.permute.default and [dim % 2 for dim in node.args[1]] == [1, 0]


def is_builtin(op: object) -> bool:
    return isinstance(op, OpOverload) and op.namespace in ("aten", "prims")


def is_random(op: object) -> bool:
    return isinstance(op, OpOverload) and torch.Tag.nondeterministic_seeded in op.tags


def call_before(place: torch.fx.Node, op: Any, *operands: Any, **options: Any) -> torch.fx.Node:
    with place.graph.inserting_before(place), V.fake_mode:
        node = place.graph.call_function(op, operands, options)
        node.meta["val"] = op(*map_arg(operands, lambda operand: operand.meta["val"]), **options)
    return node


def erase_unused(nodes: list[torch.fx.Node]) -> None:
    """And so on, what only they used."""
    waiting = [*nodes]
    while waiting:
        node = waiting.pop()
        if not (node._erased or node.users or node.is_impure()):
            waiting += node.all_input_nodes
            node.graph.erase_node(node)


def define_lowered(schema: str, meta: Any, lower: Any) -> Any:
    """An op of ours, which exists only to be lowered."""
    name = _LIBRARY.define(schema)
    _LIBRARY.impl(name, meta, "Meta")
    op = getattr(torch.ops.metalops_inductor, name).default
    lowering.register_lowering(op, type_promotion_kind=None)(lower)
    return op


def run_eagerly(node: torch.fx.Node) -> None:
    node.meta["should_fallback"] = True


def runs_eagerly(node: torch.fx.Node) -> bool:
    return bool(node.meta.get("should_fallback"))
