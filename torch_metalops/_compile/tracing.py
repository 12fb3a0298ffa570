"""Programs that PyTorch would trace wrongly, before we see their ops. They run uncompiled, with a warning.

AOTAutograd turns each write into a new value, and finds the views of that again by their strides. These functions read
Dynamo's graph, which still has the writes.
"""

import functools
import itertools
import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch._prims_common import is_contiguous_or_false
from torch._subclasses import FakeTensor
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.utils._pytree import tree_leaves

from .. import _C

_storage_id: Callable[[torch.Tensor], int] = torch._C._storage_id  # type: ignore[attr-defined]
_OPERATORS = "setitem iadd isub imul itruediv ifloordiv imod ipow iand ior ixor ilshift irshift".split()  # noqa: SIM905
_WRITING_OPERATORS = {*_OPERATORS, *(f"__{name}__" for name in _OPERATORS)}
_NOT_WRITES = {operator.and_, operator.or_, "requires_grad_", "detach_"}
_BY_STRIDES = {"as_strided", "as_strided_", "as_strided_scatter", "fill_diagonal_"}
_OVERLAP = "it writes to an input whose memory another input shares"


def _name(node: Node) -> str:
    return "" if node.op == "placeholder" else str(getattr(node.target, "__name__", node.target)).partition(".")[0]


def _storages(node: Node) -> set[int]:
    values = tree_leaves(node.meta.get("example_value"))
    return {_storage_id(value) for value in values if isinstance(value, FakeTensor) and torch._C._has_storage(value)}


def _targets(node: Node) -> list[Node]:
    """What the node writes to, by its schema or else by PyTorch's convention for names."""
    name = _name(node)
    if isinstance(node.target, torch._ops.OpOverload):
        declared = node.target._schema.arguments
        given = dict(zip((each.name for each in declared), node.args, strict=False)) | node.kwargs
        found = [given.get(each.name) for each in declared if each.alias_info and each.alias_info.is_write]
    else:
        in_place = name.endswith("_") and not name.endswith("__") and node.target not in _NOT_WRITES
        in_place = in_place or name in _WRITING_OPERATORS or bool(node.kwargs.get("inplace"))
        found = [node.args[:1] if in_place else None, node.kwargs.get("out")]
    return [each for each in tree_leaves(found) if isinstance(each, Node)]


def _with_bases(graph: torch.fx.Graph, nodes: Iterable[Node]) -> set[Node]:
    """These tensors, what they are views of, and so on."""
    found = set(nodes)
    for node in reversed(graph.nodes):
        if node in found:
            found.update([each for each in node.all_input_nodes if _storages(each) & _storages(node)][:1])
    return found


def _overlaps_itself(value: torch.Tensor) -> bool:
    """Or may do so. Dimensions that only repeat don't count."""
    every = zip(value.shape, value.stride(), strict=True)
    dims = [(size, stride) for size, stride in every if not statically_known_true((size <= 1) | (stride == 0))]
    return not all(
        statically_known_true(a[0] * a[1] <= b[1]) or statically_known_true(b[0] * b[1] <= a[1])
        for a, b in itertools.combinations(dims, 2)
    )


def _returns_windows(graph: torch.fx.Graph) -> bool:
    """A result's gradient is given the result's strides, so elements that share memory overwrite one another's."""
    results = {node: node.meta.get("example_value") for node in graph.output_node().all_input_nodes if _storages(node)}
    shared = [
        node for node, v in results.items() if isinstance(v, FakeTensor) and v.requires_grad and _overlaps_itself(v)
    ]
    return any(_name(node) in ("unfold", *_BY_STRIDES) for node in _with_bases(graph, shared))


def _is_part(node: Node) -> bool:
    """Strides can then reach the rest of its storage, which the compiler may move, or never compute."""
    value = node.meta["example_value"]
    fills = statically_known_true(value.numel() * value.element_size() == value.untyped_storage().nbytes())
    return not (fills and statically_known_true(value.storage_offset() == 0))


def _obstacle(graph: torch.fx.Graph, written: set[Node]) -> str | None:
    if any(_name(node) == "unfold" for node in written):
        return "it writes through `unfold`"
    if any(_name(node) == "detach" and node.meta["example_value"].grad_fn for node in written):
        return "it writes a value that needs a gradient through `detach`"
    if _returns_windows(graph):
        return "it returns overlapping windows that need a gradient"
    updated = {storage for node in written if node.op == "placeholder" for storage in _storages(node)}
    for node in (node for node in graph.nodes if _name(node) in _BY_STRIDES):
        if _is_part(operand := node.all_input_nodes[0]):
            return f"it calls `{_name(node)}` on a part of a tensor"
        aliases = [each.meta["example_value"] for each in written if _storages(each) & _storages(operand)]
        if _storages(operand) & updated or not all(map(is_contiguous_or_false, tree_leaves(aliases))):
            return f"it calls `{_name(node)}` on an input or a non-contiguous tensor that it writes to"
    inputs = [node.meta.get("example_value") for node in graph.find_nodes(op="placeholder")]
    if any(isinstance(value, torch.SymInt) for value in inputs):
        for node in graph.output_node().all_input_nodes:
            if _storages(node) & updated and not any(node.meta["example_value"] is value for value in inputs):
                return "its shapes are dynamic, and it returns a view of an input that it writes to"
    return None


def _span(tensor: torch.Tensor) -> tuple[int, int, int]:
    """The storage, the first byte, and the byte after the last."""
    first = int(tensor.storage_offset())
    last = first + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return _storage_id(tensor), first * tensor.itemsize, (last + 1) * tensor.itemsize


def _overlap(tensors: tuple[torch.Tensor, ...], are_written: Iterable[bool]) -> bool:
    if not _C.share_a_storage(tensors):
        return False
    spans = sorted((*_span(t), written) for t, written in zip(tensors, are_written, strict=True) if t.numel())
    ends: dict[tuple[int, bool], int] = {}
    for storage, first, end, written in spans:
        if first < ends.get((storage, True), 0) or (written and first < ends.get((storage, False), 0)):
            return True
        ends[storage, written] = max(end, ends.get((storage, written), 0))
    return False


def _uncompiled(module: GraphModule, reason: str) -> Callable[..., Any]:
    warnings.warn(f"metalops runs a graph uncompiled, since PyTorch could trace it wrongly: {reason}", stacklevel=1)
    return module.forward


def compile_where_right(
    module: GraphModule, inputs: Sequence[Any], compile_: Callable[[], Callable[..., Any]]
) -> Callable[..., Any]:
    written = _with_bases(module.graph, (target for node in module.graph.nodes for target in _targets(node)))
    if reason := _obstacle(module.graph, written):
        return _uncompiled(module, reason)
    tensors = {
        position: node
        for position, node in enumerate(module.graph.find_nodes(op="placeholder"))
        if isinstance(node.meta.get("example_value"), FakeTensor) and _storages(node)
    }
    are_written = [node in written for node in tensors.values()]
    if len(tensors) < 2 or not any(are_written):
        return compile_()
    tensors_in = operator.itemgetter(*tensors)
    if _overlap(tensors_in(inputs), are_written):
        return _uncompiled(module, _OVERLAP)
    compiled = compile_()

    # No guard tells a call whose inputs overlap from the one that was traced.
    @functools.wraps(compiled)
    def checked(*arguments: Any) -> Any:
        return (_uncompiled(module, _OVERLAP) if _overlap(tensors_in(arguments), are_written) else compiled)(*arguments)

    return checked
