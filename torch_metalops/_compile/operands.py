"""Graph passes for the operands that Inductor would misread, or refuse."""

import operator
from typing import Any

import torch
from torch._inductor.fx_utils import get_node_storage
from torch._prims_common import invert_perm
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols, statically_known_true
from torch.fx.node import map_arg

from .nodes import call_before, is_builtin, run_eagerly, runs_eagerly

aten, prims = torch.ops.aten, torch.ops.prims

_GATHERS = (aten.index.Tensor, aten._unsafe_index.Tensor, aten.gather.default, aten.embedding.default)


def _is_view(node: torch.fx.Node) -> bool:
    return node.target is operator.getitem or getattr(node.target, "is_view", False)


def _eager_before(place: torch.fx.Node, op: Any, *arguments: Any, **keywords: Any) -> torch.fx.Node:
    run_eagerly(node := call_before(place, op, *arguments, **keywords))
    return node


def resolve_conjugate_and_negative_bits(graph: torch.fx.Graph) -> None:
    """Kernels, and the views that Inductor makes, see only the memory. So eager ops make such views, and a copy."""
    views: set[torch.fx.Node] = set()
    for node in list(graph.nodes):
        value, operands = node.meta.get("val"), [each for each in node.all_input_nodes if each in views]
        has_bit = isinstance(value, torch.Tensor) and (value.is_conj() or value.is_neg())
        is_view = _is_view(node)
        if has_bit or (operands and is_view):
            views.add(node)
            run_eagerly(node)
        if is_view or node.op == "output":
            continue
        for operand in operands:
            if not (node.target is aten.copy_.default and operand is node.args[0]):
                node.replace_input_with(operand, _eager_before(node, aten.clone.default, operand))


def _with_plain_strides(source: torch.fx.Node, view: torch.fx.Node) -> torch.fx.Node:
    """Where any stride would do, in an empty tensor or for a size of 1, Inductor keeps none."""
    value = source.meta["val"]
    if statically_known_true(value.numel() == 0) and value.element_size() > view.meta["val"].element_size():
        return _eager_before(view, aten.clone.default, source, memory_format=torch.contiguous_format)
    if ones := [dim for dim, size in enumerate(value.shape) if statically_known_true(size == 1)]:
        source = _eager_before(view, aten.squeeze.dims, source, ones)
    for dim in ones:
        source = _eager_before(view, aten.unsqueeze.default, source, dim)
    return source


def restore_strides_before_retyping(graph: torch.fx.Graph) -> None:
    """A view in a dtype of another size checks its operand's strides, whose order Inductor doesn't keep.

    The view keeps its own order too: Inductor would restride it by a kernel, which takes neither bits nor complex128.
    """
    inputs = {get_node_storage(node) for node in graph.find_nodes(op="placeholder")}
    for node in [node for node in graph.nodes if node.target in (aten.view.dtype, aten.view_as_complex.default)]:
        source: Any = node.args[0]
        value, result = source.meta["val"], node.meta["val"]
        if value.element_size() == result.element_size():
            continue
        if value.dim() <= 1 or get_node_storage(source) in inputs:
            node.update_arg(0, _with_plain_strides(source, node))
            continue
        *leading, last = range(value.dim())
        outer = [sum(statically_known_true(other > stride) for other in value.stride()) for stride in value.stride()]
        order = [*sorted(leading, key=outer.__getitem__), last]
        dense = _eager_before(node, aten.contiguous.default, _eager_before(node, aten.permute.default, source, order))
        view = _eager_before(node, node.target, _with_plain_strides(dense, node), *node.args[1:])
        node.replace_all_uses_with(_eager_before(node, aten.permute.default, view, invert_perm(order)[: result.dim()]))
        graph.erase_node(node)


def _is_eager_view(node: torch.fx.Node) -> bool:
    values = [each.meta.get("val") for each in (node, *node.all_input_nodes)]
    is_complex = any(isinstance(value, torch.Tensor) and value.is_complex() for value in values)
    return _is_view(node) and (is_complex or runs_eagerly(node))


def detach_results(graph: torch.fx.Graph) -> None:
    """Autograd must be able to give one result a gradient, and another none.

    It can't for an eager view, whose base it knows, nor for a tensor that Inductor returns twice.
    """
    output = graph.output_node()
    seen: set[torch.fx.Node] = set()

    def detached(node: torch.fx.Node) -> torch.fx.Node:
        if isinstance(node.meta.get("val"), torch.Tensor) and (node in seen or _is_eager_view(node)):
            node = _eager_before(output, aten.detach.default, node)
        seen.add(node)
        return node

    output.args = map_arg(output.args, detached)


def hide_casts_from_sympy(graph: torch.fx.Graph) -> None:
    """Inductor computes with ramps and constants as with exact numbers, which neither wrap nor round.

    An op that sympy lacks, and that changes nothing, ends that.
    """

    def hidden(node: torch.fx.Node, place: torch.fx.Node) -> torch.fx.Node:
        is_float = node.meta["val"].is_floating_point()
        return call_before(place, aten.copysign.Tensor if is_float else aten.bitwise_or.Tensor, node, node)

    from_no_data: set[torch.fx.Node] = set()
    for node in list(graph.nodes):
        value = node.meta.get("val")
        if not is_builtin(node.target) or not isinstance(value, torch.Tensor) or value.device.type != "metalops":
            continue
        tensors = [each for each in node.all_input_nodes if isinstance(each.meta.get("val"), torch.Tensor)]
        if value.is_complex():
            continue
        # Indexing a ramp leaves a formula of the index, so only the first operand counts there.
        if all(each in from_no_data for each in (tensors[:1] if node.target in _GATHERS else tensors)):
            from_no_data.add(node)
            if node.target is prims.convert_element_type.default and value.dtype != torch.int64:
                node.update_arg(0, hidden(tensors[0], node))
            elif node.target is prims.iota.default and value.dtype != torch.int64:
                users, ramp = list(node.users), hidden(node, node.next)
                for user in users:
                    user.replace_input_with(node, ramp)


def specialize_size_comparisons(graph: torch.fx.Graph) -> None:
    """Inductor takes no symbolic boolean as an op's operand, as in `x * (len(x) > 3)`. A guard keeps its value."""

    def specialized(operand: torch.fx.Node) -> Any:
        value = operand.meta.get("val")
        if operand.target is torch.sym_float and isinstance(inner := map_arg(operand.args, specialized)[0], bool):
            return float(inner)
        return bool(value) if isinstance(value, torch.SymBool) and not has_free_unbacked_symbols(value) else operand

    for node in graph.nodes:
        if is_builtin(node.target) and isinstance(node.meta.get("val"), torch.Tensor | list | tuple):
            node.args, node.kwargs = map_arg(node.args, specialized), map_arg(node.kwargs, specialized)
    for node in reversed(graph.nodes):
        if node.target is torch.sym_float and not node.users:
            graph.erase_node(node)
