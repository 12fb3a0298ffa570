"""Graph passes that drop a large copy which the next op doesn't need."""

from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .nodes import CAST, DTYPES, RESHAPES, call_before, is_transpose, operand_of

aten = torch.ops.aten


def _int8_weight(factor: Any) -> Any:
    """The w of `w.t().to(dtype)` or of `w.to(dtype).t()`."""
    cast = factor.args[0] if is_transpose(factor) else factor
    weight = operand_of(cast, CAST)
    if cast is factor:
        weight = weight.args[0] if is_transpose(weight) else None
    return weight if weight is not None and weight.meta["val"].dtype == torch.int8 else None


def multiply_by_packed_weights(graph: torch.fx.Graph) -> None:
    for node in [node for node in graph.nodes if node.target in (aten.mm.default, aten.addmm.default)]:
        *addend, x, factor = node.args
        value, weight = node.meta["val"], _int8_weight(factor)
        is_narrow = value.dtype in DTYPES
        if weight is None or node.kwargs or not is_narrow or value.device.type != "metalops":
            continue
        if not isinstance(rows := weight.meta["val"].shape[0], int):
            continue
        ones = call_before(node, aten.full.default, [rows], 1, dtype=value.dtype, device=value.device)
        product = call_before(node, aten._weight_int8pack_mm.default, x, weight, ones)
        node.replace_all_uses_with(call_before(node, aten.add.Tensor, product, *addend) if addend else product)
        graph.erase_node(node)


def _unrepeated(heads: Any) -> Any:
    """The k of transformers' `repeat_kv(k)`, which repeats each head of [batch, head, row, column]."""
    spread = operand_of(operand_of(operand_of(heads, *RESHAPES), aten.clone.default), aten.expand.default)
    if (source := operand_of(spread, aten.unsqueeze.default)) is None or spread.args[1] != 2:
        return None
    given, made, expanded = source.meta["val"], heads.meta["val"], heads.args[0].meta["val"]
    if not (given.dim() == made.dim() == 4 and expanded.dim() == 5):
        return None
    pairs = [(given.shape[d], made.shape[d]) for d in (0, 2, 3)] + [(given.shape[1], expanded.shape[1])]
    return source if all(statically_known_true(a == b) for a, b in [*pairs, (given.stride(3), 1)]) else None


def share_repeated_heads(graph: torch.fx.Graph) -> None:
    """Attention itself lets several query heads read one key head."""
    attention = aten._scaled_dot_product_fused_attention_overrideable.default
    for node in graph.find_nodes(op="call_function", target=attention):
        key, value = map(_unrepeated, node.args[1:3])
        if key and value and statically_known_true(key.meta["val"].shape[1] == value.meta["val"].shape[1]):
            node.update_arg(1, key)
            node.update_arg(2, value)
