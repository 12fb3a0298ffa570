"""Eager ops that write to a tensor.

Inductor's plain call of an eager op doesn't know that the result is the argument, whose memory it then reuses, nor
that fused code may still be waiting to read the old values. So these ops get lowerings of their own.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import inductor_prims, ir, lowering
from torch._inductor.virtualized import V
from torch.utils._pytree import tree_map_only

aten = torch.ops.aten

_MARK = "metalops_eager"


def _put_in_place(target: Any, indices: list[Any], values: Any, accumulate: bool = False) -> Any:
    target = ir.ExternKernel.realize_input(target)

    def apart(operand: Any) -> Any:
        """An eager op may not read the memory that it writes."""
        stored = ir.ExternKernel.realize_input(operand)
        if stored.get_name() != target.get_name():
            return stored
        return ir.ExternKernel.realize_input(lowering.fallback_handler(aten.clone.default, False)(operand))

    indices, values = tree_map_only(ir.IRNode, apart, (list(indices), values))
    ir.IndexPutFallback(aten.index_put_.default, target, indices, values, accumulate)
    return ir.TensorBox(target)


def _put(*arguments: Any, **keywords: Any) -> Any:
    return lowering.fallback_handler(aten.index_put.default, False)(*arguments, **keywords)


def _lower_marked(op: Any, ours: Callable[..., Any]) -> None:
    usual = lowering.lowerings[op]

    def lower(*arguments: Any, **keywords: Any) -> Any:
        return (ours if _MARK in V.graph.current_node.meta else usual)(*arguments, **keywords)

    lowering.lowerings[op] = lower


# After our passes, Inductor turns either of the first two into one of the last two wherever it can.
_LOWERINGS = {
    aten.index_put.default: _put,
    aten._unsafe_index_put.default: _put,
    aten.index_put_.default: _put_in_place,
    inductor_prims._unsafe_index_put_: _put_in_place,
}
for _op, _ours in _LOWERINGS.items():
    _lower_marked(_op, _ours)


def mark(node: torch.fx.Node) -> None:
    """Has the node run as an eager op."""
    node.meta[_MARK if node.target in _LOWERINGS else "should_fallback"] = True
