"""Keeps random draws out of what a backward pass computes again.

To draw again in a checkpoint, PyTorch restores a generator, and it knows only its own. To meet a memory budget, it
restores none.
"""

import operator
from typing import Any

import torch
from torch._functorch import config as aot_config
from torch.utils.checkpoint import CheckpointPolicy

from .. import _compat
from .nodes import is_random

aten = torch.ops.aten

_PRODUCTS = (aten.mm.default, aten.bmm.default, aten.addmm.default, aten.convolution.default)
# With a budget of exactly 0, the partitioner doesn't look for what must be saved.
_SMALLEST_BUDGET = 1e-9


def save_random_results(graph: torch.fx.Graph) -> None:
    draws = [node for node in graph.nodes if is_random(node.target) and ("recompute" in node.meta or _draws(node))]
    for node in draws:
        for kept in (node, *(user for user in node.users if user.target is operator.getitem)):
            kept.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    if draws:
        # With nothing to trade for memory, the partitioner would try to save a draw's tuple of results as one value.
        _raise_budget(graph, _SMALLEST_BUDGET if _backward_needs_a_product(graph) else 1.0)


def _draws(node: Any) -> bool:
    """Attention is tagged as random even without dropout."""
    arguments = node.normalized_arguments(node.graph.owning_module, normalize_to_only_use_kwargs=True)
    return not arguments or arguments.kwargs.get("dropout_p") != 0


def _backward_needs_a_product(graph: torch.fx.Graph) -> bool:
    backward = {node for node in graph.nodes if node.meta.get("partitioner_tag") == "is_backward"}
    needed = backward - {graph.output_node()}
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.users):
            needed.add(node)
    return any(node.target in _PRODUCTS and "recompute" not in node.meta for node in needed - backward)


def _raise_budget(graph: torch.fx.Graph, least: float) -> None:
    """A region's budget overrides the first node's that has one, which overrides the setting."""
    given = (node.meta["memory_budget"] for node in graph.nodes if isinstance(node.meta.get("memory_budget"), float))
    if next(given, aot_config.activation_memory_budget) < least:
        next(iter(graph.nodes)).meta["memory_budget"] = least
    key = _compat.region_memory_budget_key()
    for node in graph.nodes:
        if node.meta.get("custom", {}).get(key, least) < least:
            node.meta["custom"] = node.meta["custom"] | {key: least}
