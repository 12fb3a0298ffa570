"""Drops an attention mask that hides nothing.

While they are traced, models of transformers 5.17 make one from `torch.arange(n) >= 0`, where eager mode passes none.
"""

from typing import Any

import torch

from .nodes import look_through, operand_of

aten, prims = torch.ops.aten, torch.ops.prims

_BROADCASTS = (aten.expand.default, aten.unsqueeze.default)
_PLACE_OF_MASK = {
    aten._scaled_dot_product_fused_attention_overrideable.default: 3,
    aten._scaled_dot_product_fused_attention_overrideable_backward.default: 4,
}


def _counts_from_zero(node: Any) -> bool:
    if operand_of(node, aten.add.Tensor) is not None and node.args[1] == 0:
        node = node.args[0]
    is_ramp = getattr(node, "target", None) is prims.iota.default
    return is_ramp and [node.kwargs[key] for key in ("start", "step", "dtype")] == [0, 1, torch.int64]


def _hides_nothing(mask: Any) -> bool:
    """Attention has made it `where(allowed, 0, -inf)` by now."""
    allowed = look_through(operand_of(mask, aten.where.self), *_BROADCASTS)
    return (
        _counts_from_zero(look_through(operand_of(allowed, aten.ge.Scalar), *_BROADCASTS))
        and allowed.args[1] == 0
        and operand_of(mask.args[1], aten.scalar_tensor.default) == 0
    )


def drop_empty_masks(graph: torch.fx.Graph) -> None:
    for node in graph.nodes:
        place = _PLACE_OF_MASK.get(node.target)
        if place and place < len(node.args) and _hides_nothing(node.args[place]):
            node.update_arg(place, None)
