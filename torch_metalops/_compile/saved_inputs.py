"""An input that the forward pass overwrites, and whose old value the backward pass reads.

Inductor drops the copies that kept that value, and its partitioner then saves the input itself. So the gradient of
`y = w * buffer.cos(); buffer.add_(1)` would come from the new value.
"""

from typing import Any

import torch
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput
from torch._inductor.fx_utils import get_node_storage

from .nodes import call_before

aten = torch.ops.aten

_MARK = "metalops_overwritten"


def mark_overwritten_inputs(joint: torch.fx.Graph) -> None:
    """The graph writes to those that need no gradient, and returns the new values of the rest.

    One that the backward pass writes to must be saved itself.
    """
    results = joint.output_node().meta.get("desc", ())
    returned = [each.mutated_input for each in results if isinstance(each, InputMutationAOTOutput)]
    for node in joint.find_nodes(op="placeholder"):
        writes = [user for user in node.users if user.target is aten.copy_.default and user.args[0] is node]
        in_backward = any("backward" in write.meta.get("partitioner_tag", "") for write in writes)
        node.meta[_MARK] = (bool(writes) or node.meta.get("desc") in returned) and not in_backward


def save_copies_of_overwritten_inputs(forward: torch.fx.Graph) -> None:
    inputs = forward.find_nodes(op="placeholder")
    overwritten = {get_node_storage(node) for node in inputs if node.meta.get(_MARK)} - {None}
    output = forward.output_node()
    kinds = [type(each).__name__ for each in output.meta.get("desc", ())]
    if not (overwritten and kinds):
        return

    def kept(node: torch.fx.Node | None, kind: str) -> torch.fx.Node | None:
        if node and kind.startswith("SavedForBackwards") and get_node_storage(node) in overwritten:
            return call_before(max(node, inputs[-1]).next, aten.clone.default, node)
        return node

    results: Any = output.args[0]
    output.args = (tuple(kept(node, kind) for node, kind in zip(results, kinds, strict=True)),)
