"""Which ops become generated code. Every other op runs as the device's eager op."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._inductor import config, lowering
from torch._inductor.decomposition import select_decomp_table
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves

from .._api import shader as _shader
from .._decompositions.precision import widened
from . import activations, mutation
from .nodes import MAX_ELEMENTS, is_builtin, is_random
from .values import MANIFEST_OPS

aten = torch.ops.aten

# Ops that Inductor lowers to nothing but loads, stores, and what values.py and kernel.py implement.
_GENERATED = frozenset(
    """
    alias as_strided as_strided_scatter broadcast_in_dim detach diagonal diagonal_scatter expand lift_fresh_copy permute
    reshape rev select select_scatter slice slice_scatter split split_with_sizes squeeze unbind unfold unsqueeze view
    _unsafe_view cat clone constant_pad_nd convert_element_type copy copy_ flip repeat
    empty empty_strided full iota scalar_tensor
    embedding gather index _unsafe_index _unsafe_masked_index
    add clamp_max clamp_min fma isinf square sub where
    amax amin any mean prod sum
    """.split()  # noqa: SIM905
).union(MANIFEST_OPS)
# Dividing integers by zero must raise, and integer powers have rules of their own.
_ONLY_FLOATING = frozenset({"div", "fmod", "remainder", "pow"})
# Ops whose eager kernels beat what Inductor would decompose them into. Random ops are kept whole too.
_KEPT_WHOLE = frozenset(
    """
    addmm addmv bmm dot mm mv vdot convolution_backward col2im unfold_backward
    adaptive_max_pool2d adaptive_max_pool3d max_pool2d_with_indices max_pool2d_with_indices_backward
    max_pool3d_with_indices max_unpool2d max_unpool3d
    grid_sampler_2d upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d _upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_lanczos2d_aa
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d
    reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward
    cummax cummin topk embedding_dense_backward index_add index_add_ index_fill index_fill_
    nll_loss_backward nll_loss_forward nll_loss2d_backward nll_loss2d_forward
    gelu gelu_backward native_dropout_backward _thnn_fused_lstm_cell_backward
    """.split()  # noqa: SIM905
)


def _name(op: OpOverload) -> str:
    """A foreach op is lowered as its op on each tensor."""
    return str(op.overloadpacket.__name__).removeprefix("_foreach_")


def _var_mean(x: torch.Tensor, dim: Any = None, *, correction: float | None = None, keepdim: bool = False) -> Any:
    """In two passes, which fuse into one kernel and need nothing but sums."""
    if not x.is_floating_point() or x.dim() == 0:
        return NotImplemented
    dims = list(dim or range(x.dim()))
    wide = widened(x)
    mean = wide.mean(dims, keepdim=True)
    freedom: Any = torch.sym_max(math.prod(x.shape[d] for d in dims) - (1 if correction is None else correction), 0)
    variance = (wide - mean).square().sum(dims, keepdim=keepdim) / freedom
    return variance.to(x.dtype), (mean if keepdim else mean.squeeze(dims)).to(x.dtype)


def _var(*arguments: Any, **keywords: Any) -> Any:
    both = _var_mean(*arguments, **keywords)
    return both if both is NotImplemented else both[0]


def _on_each(function: Callable[..., Any], tensors: list[torch.Tensor], *others: Any, **keywords: Any) -> Any:
    columns = [other if isinstance(other, list | tuple) else [other] * len(tensors) for other in others]
    return [function(*row, **keywords) for row in zip(tensors, *columns, strict=True)]


def _foreach_decompositions() -> dict[Any, Callable[..., Any]]:
    """Of the ops that Inductor would make in-place, where it overwrites what a later tensor has yet to read.

    Optimizers also keep their step counts on the CPU, and only an eager op can take those beside device tensors.
    """
    functions: dict[Any, Callable[..., Any]] = {
        aten._foreach_copy.default: aten.copy.default,
        aten._foreach_addcmul.Scalar: lambda x, a, b, value=1: x + value * a * b,
        aten._foreach_addcdiv.Scalar: lambda x, a, b, value=1: x + value * a / b,
    }
    for name in ("add", "mul", "div"):
        packet = getattr(aten, f"_foreach_{name}")
        functions |= dict.fromkeys((packet.List, packet.Scalar), getattr(torch, name))
    return {op: functools.partial(_on_each, function) for op, function in functions.items()}


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    with config.patch(fallback_random=True):
        table = select_decomp_table()
    kept_whole = {op for op in table if is_random(op) or (is_builtin(op) and _name(op) in _KEPT_WHOLE)}
    split = {op: rule for op, rule in table.items() if op not in kept_whole}
    return split | _foreach_decompositions() | {aten.var_mean.correction: _var_mean, aten.var.correction: _var}


def _fits(value: object) -> bool:
    if not isinstance(value, torch.Tensor):
        return not isinstance(value, torch.SymFloat | torch.SymBool)
    too_large = isinstance(count := value.numel(), int) and count > MAX_ELEMENTS
    return value.device.type == "metalops" and value.dtype in _shader.DTYPE_NAMES and not too_large


def _is_generated(node: torch.fx.Node, op: OpOverload) -> bool:
    results = tree_leaves(node.meta.get("val"))
    operands = tree_leaves([each.meta.get("val") for each in node.all_input_nodes])
    if op is aten.view.dtype or not all(map(_fits, results + operands)):
        return False
    if _name(op) not in _GENERATED:
        return activations.formula_of(node) is not None
    if _name(op) in _ONLY_FLOATING:
        return all(result.is_floating_point() for result in results) and not node.kwargs.get("rounding_mode")
    if _name(op) == "any":  # which gives uint8 for uint8
        return bool(results[0].dtype == torch.bool)
    if _name(op) == "index":
        return all(index.dtype not in (torch.bool, torch.uint8) for index in operands[1:])
    return True


def mark_eager_ops(graph: torch.fx.Graph) -> None:
    for node in graph.nodes:
        op = node.target
        if not is_builtin(op):
            continue
        if _is_generated(node, op):
            activations.lower_as_formula(node)
            continue
        gives_tensors = any(isinstance(value, torch.Tensor) for value in tree_leaves(node.meta.get("val")))
        is_about_sizes = not gives_tensors and _name(op) != "_assert_async"
        is_free_view = op.is_view and _name(op) in _GENERATED and op is not aten.view.dtype
        if is_about_sizes or is_free_view:
            continue
        # Random ops are eager by a setting, and Inductor wraps them in a node that must not inherit the mark.
        if not is_random(op):
            mutation.mark(node)


@contextlib.contextmanager
def fallbacks_for(module: torch.fx.GraphModule) -> Iterator[None]:
    """Lets Inductor call the ops that it would have decomposed. Its tables serve every device, so only for a while."""
    graphs = [each.graph for each in module.modules() if isinstance(each, torch.fx.GraphModule)]
    ops = {node.target for graph in graphs for node in graph.nodes if is_builtin(node.target)}
    missing: set[Any] = ops - lowering.lowerings.keys()
    tables = [(table, missing - set(table)) for table in (lowering.fallbacks, lowering.needs_realized_inputs)]
    for op in missing:
        lowering.make_fallback(op, warn=False, override_decomp=True)
    try:
        yield
    finally:
        for op in missing:
            del lowering.lowerings[op]
        for table, added in tables:
            table.difference_update(added)
