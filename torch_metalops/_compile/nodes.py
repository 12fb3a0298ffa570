"""What our graph passes ask of a node, and do to one."""

from typing import Any

import torch
from torch._inductor.virtualized import V
from torch._ops import OpOverload
from torch.fx.node import map_arg


def is_builtin(op: object) -> bool:
    return isinstance(op, OpOverload) and op.namespace in ("aten", "prims")


def is_random(op: object) -> bool:
    return isinstance(op, OpOverload) and torch.Tag.nondeterministic_seeded in op.tags


def call_before(place: torch.fx.Node, op: Any, *operands: Any, **options: Any) -> torch.fx.Node:
    with place.graph.inserting_before(place), V.fake_mode:
        node = place.graph.call_function(op, operands, options)
        node.meta["val"] = op(*map_arg(operands, lambda operand: operand.meta["val"]), **options)
    return node


def run_eagerly(node: torch.fx.Node) -> None:
    node.meta["should_fallback"] = True


def runs_eagerly(node: torch.fx.Node) -> bool:
    return bool(node.meta.get("should_fallback"))
