"""FlexAttention, which Inductor can only lower to Triton, as plain ops. They hold the whole matrix of scores."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._higher_order_ops.flex_attention import flex_attention, sdpa_dense


def _listed(counts: Tensor, indices: Tensor, columns: int) -> Tensor:
    """[batch, head, row, column] of blocks: whether it is among the first `counts` of its row's `indices`."""
    is_used = torch.arange(indices.shape[-1], device=indices.device) < counts[..., None]
    places = indices.long().where(is_used, columns).clamp_max(columns)
    return counts.new_zeros(*counts.shape, columns + 1).scatter(-1, places, 1) > 0


def _attend(
    query: Tensor, key: Tensor, value: Tensor, score_mod: Callable[..., Tensor], blocks: tuple[Any, ...], *rest: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """As a fused kernel does, and PyTorch's eager path doesn't, this heeds the blocks beside their `mask_mod`."""
    height, width, mask_mod = blocks[-3:]
    columns = (key.shape[-2] + width - 1) // width
    partial = _listed(blocks[2], blocks[3], columns)
    full = torch.zeros_like(partial) if blocks[4] is None else _listed(blocks[4], blocks[5], columns)

    def is_seen(batch: Tensor, head: Tensor, row: Tensor, column: Tensor, *captured: Tensor) -> Any:
        block = batch % partial.shape[0], head % partial.shape[1], row // height, column // width
        return full[block] | (partial[block] & mask_mod(batch, head, row, column, *captured))

    if torch.is_autocast_enabled("metalops") and query.dtype != torch.float64:
        query, key, value = (each.to(torch.get_autocast_dtype("metalops")) for each in (query, key, value))
    with torch.autocast("metalops", enabled=False):
        result, logsumexp, maxima = sdpa_dense(query, key, value, score_mod, (*blocks[:-1], is_seen), *rest)
    return result, logsumexp, maxima.detach()


def expand(module: torch.fx.GraphModule) -> None:
    """In Dynamo's graph, so that the gradient is derived from the plain ops."""
    for each in (each for each in module.modules() if isinstance(each, torch.fx.GraphModule)):
        for node in (nodes := each.graph.find_nodes(op="call_function", target=flex_attention)):
            node.target = _attend
        if nodes:
            each.recompile()
