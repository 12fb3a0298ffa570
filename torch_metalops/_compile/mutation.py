"""Writes to part of a tensor.

Inductor's plain call of an eager op doesn't know that the result is the argument, whose memory it then reuses, nor
that fused code may still be waiting to read the old values. So `index_put` becomes an op of ours, which exists
only to be lowered. So does an eager write to a view, which Inductor would turn into a `copy_` that no reader waits for.
"""

from typing import Any

import torch
from torch._inductor import ir, lowering
from torch._inductor.fx_passes import reinplace
from torch._inductor.fx_utils import get_node_storage
from torch._inductor.virtualized import V
from torch.utils._pytree import tree_map_only

from .nodes import DTYPES, MAX_ELEMENTS, call_before, define_lowered, run_eagerly

aten = torch.ops.aten

_PUTS = (aten.index_put.default, aten._unsafe_index_put.default)
_RETYPING_VIEWS = (aten.view.dtype, aten.view_as_real.default, aten.view_as_complex.default)
_VIEW_WRITES = (aten.slice_scatter, aten.select_scatter, aten.diagonal_scatter, aten.as_strided_scatter)


def _is_generated(target: Any, indices: list[Any], values: Any) -> bool:
    """Whether it writes at one index, as to a KV cache. No two threads then meet, and it fuses with its values."""
    index, *others = [each for each in indices if each is not None]
    if others or index.get_dtype() not in (torch.int64, torch.int32) or index.get_size() != [1]:
        return False
    is_plain = isinstance(target.data, ir.StorageBox) and target.get_dtype() == values.get_dtype() in DTYPES
    is_here = target.get_device() == index.get_device() == values.get_device()
    if not (is_plain and is_here and V.graph.sizevars.statically_known_lt(target.get_numel(), MAX_ELEMENTS)):
        return False
    return not torch.are_deterministic_algorithms_enabled() and target.get_read_names().isdisjoint(
        [*index.get_read_names(), *values.get_read_names()]
    )


def _put_in_place(target: Any, indices: list[Any], values: Any, accumulate: bool = False) -> Any:
    if not accumulate and _is_generated(target, indices, values):
        return lowering.index_put_impl_(target, indices, values, False, check=True, may_realize=False)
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


_OPERANDS = "Tensor?[] indices, Tensor values, bool accumulate=False"
_PUT = define_lowered(
    f"index_put(Tensor self, {_OPERANDS}) -> Tensor",
    lambda target, *operands: torch.empty_like(target),
    lowering.fallback_handler(aten.index_put.default, False),
)
_PUT_IN_PLACE = define_lowered(
    f"index_put_(Tensor(a!) self, {_OPERANDS}) -> Tensor(a!)", lambda target, *operands: target, _put_in_place
)
# After our passes, Inductor turns the former into the latter wherever it thinks that it can.
reinplace.inplaceable_ops[_PUT] = reinplace.InplaceableOp(_PUT_IN_PLACE, 0)

_OURS = dict.fromkeys(_PUTS, _PUT) | {aten.index_put_.default: _PUT_IN_PLACE}
_OURS |= {
    op: define_lowered(str(op._schema).removeprefix("aten::"), op, lowering.fallback_handler(op, False))
    for op in (packet.default for packet in _VIEW_WRITES)
}


def mark(node: torch.fx.Node) -> None:
    """Has the node run as an eager op."""
    if node.target in _OURS:
        node.target = _OURS[node.target]
    else:
        run_eagerly(node)


def _writes_into_first(node: Any) -> bool:
    op = getattr(node, "target", None)
    return op in _PUTS or getattr(op, "overloadpacket", None) in _VIEW_WRITES


def _is_part(node: Any, write: Any) -> bool:
    """A write to a view of a view is one node inside another."""
    return _writes_into_first(node) and get_node_storage(node.args[0]) == get_node_storage(write.args[0])


def _write_backs(graph: torch.fx.Graph) -> list[Any]:
    return graph.find_nodes(op="call_function", target=aten.copy_.default)


def _copy_first_argument(node: Any) -> None:
    node.update_arg(0, call_before(node, aten.clone.default, node.args[0]))


def _updates_of_inputs(graph: torch.fx.Graph) -> set[torch.fx.Node]:
    """The writes that lead from an input, such as a KV cache, straight to its new value, and that no output shares."""
    returned = {get_node_storage(node) for node in graph.output_node().all_input_nodes}
    found = set()
    for write_back in _write_backs(graph):
        given, value = write_back.args[:2]
        chain = []
        while _writes_into_first(value) and get_node_storage(value) not in returned:
            part = value
            while _is_part(part, value):
                chain.append(part)
                part = part.args[1]
            value = value.args[0]
        if value is given:
            found.update(chain)
    return found


def write_into_copies(graph: torch.fx.Graph) -> None:
    """Leaves only the updates of inputs for Inductor to make in-place.

    It would also write into a broadcast, into a `cat` whose parts are still read, or into an input that gets another
    value later. A copy costs nothing where it fuses with the code on either side.
    """
    in_place = _updates_of_inputs(graph)
    for node in [node for node in graph.nodes if _writes_into_first(node) and node not in in_place]:
        _copy_first_argument(node)


def _updated_storages(graph: torch.fx.Graph) -> set[int | None]:
    return {get_node_storage(write_back.args[0]) for write_back in _write_backs(graph)}


def copy_sources_that_are_updated(graph: torch.fx.Graph) -> None:
    """What a write takes from an input is its old value, but Inductor drops the copies that kept it, as in a swap."""
    updated, write_backs = _updated_storages(graph), _write_backs(graph)
    view_writes = [node for node in graph.nodes if getattr(node.target, "overloadpacket", None) in _VIEW_WRITES]
    # The result of an update in place is the input again.
    rewritten = {get_node_storage(node) for node in _updates_of_inputs(graph)}
    for write in (*view_writes, *write_backs):
        storage = get_node_storage(source := write.args[1])
        if storage in updated or (storage in rewritten and write in view_writes and not _is_part(source, write)):
            place = max(min(write, write_backs[0]), source.next)
            write.update_arg(1, call_before(place, aten.clone.default, source))


def retype_copies_of_updated_inputs(graph: torch.fx.Graph) -> None:
    """A view in another dtype is an eager op, and Inductor would let fused code read it after the update."""
    updated = _updated_storages(graph)
    for node in [node for node in graph.nodes if node.target in _RETYPING_VIEWS]:
        if get_node_storage(node.args[0]) in updated:
            _copy_first_argument(node)
