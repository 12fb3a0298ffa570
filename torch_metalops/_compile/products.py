"""Moves pointwise ops into the matrix product or convolution before them, and a norm into a product of few rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .epilogue import Epilogue, is_line, is_plain, same_sizes, widens
from .nodes import CAST, DTYPES, RESHAPES, call_before, erase_unused, is_transpose, look_through, operand_of

aten = torch.ops.aten

# The kernel for so few streams the weight, and can take a norm and a twin: `kMaxVectorRows` in csrc/ops/packed.
_FEW_ROWS = 8

# With fewer, a convolution is not a tiled product: `kMinTiledFilters` in csrc/ops/conv.
_MIN_FILTERS = 8

_LIBRARY = torch.library.Library("torch_metalops", "FRAGMENT")


def _define(name: str, parameters: str, like: Callable[..., torch.Tensor]) -> Any:
    """`like` makes a tensor with the results' sizes and strides."""
    _LIBRARY.define(f"{name}({parameters}, str source, Tensor[] operands, int[] dtypes) -> Tensor[]")
    _LIBRARY.impl(name, lambda *all_: [like(*all_[:-3]).to(DTYPES[i], copy=True) for i in all_[-1]], "Meta")
    return getattr(torch.ops.torch_metalops, name).default


def _like_convolution(x: Any, weight: Any, stride: Any, padding: Any, dilation: Any, channels_last: bool) -> Any:
    axes = zip(x.shape[2:], weight.shape[2:], stride, padding, dilation, strict=True)
    sizes = [(size + 2 * pad - spacing * (taps - 1) - 1) // step + 1 for size, taps, step, pad, spacing in axes]
    if channels_last:
        return x.new_empty(x.shape[0], *sizes, weight.shape[0]).movedim(-1, 1)
    return x.new_empty(x.shape[0], weight.shape[0], *sizes)


_LINEAR = _define(
    "_fused_linear",
    "Tensor x, Tensor weight, int? type, Tensor? twin, Tensor? gain, float eps",
    lambda x, weight, *_: x.new_empty(x.shape[0], weight.shape[0]),
)
_CONVOLUTION = _define(
    "_fused_convolution",
    "Tensor x, Tensor weight, int[] stride, int[] padding, int[] dilation, bool channels_last",
    _like_convolution,
)


@dataclass
class _Product:
    node: Node
    x: Any
    factor: Any  # [k, n], or GGUF's blocks
    block_type: int | None = None
    bias: Any = None

    @staticmethod
    def of(node: Any) -> "_Product | None":
        if node.op != "call_function" or node.kwargs or not is_plain(value := node.meta.get("val")):
            return None
        if node.target is aten.mm.default or str(node.target) == "torch_metalops._gguf_linear.default":
            return _Product(node, *node.args)
        if node.target is aten.addmm.default and is_line(node.args[0].meta["val"], value.shape[1]):
            return _Product(node, node.args[1], node.args[2], bias=node.args[0])
        return None

    def weight(self, place: Node) -> Any:
        if self.block_type is not None:
            return self.factor
        return (
            self.factor.args[0]
            if is_transpose(self.factor)
            else call_before(place, aten.permute.default, self.factor, [1, 0])
        )

    def is_streamed(self) -> bool:
        rows, depth = self.x.meta["val"].shape
        # A dense weight must lie in whole units as it is.
        lies_well = self.block_type is not None or (
            is_transpose(self.factor)
            and is_plain(self.factor.args[0].meta["val"])
            and statically_known_true(depth % 16 == 0)
        )
        return lies_well and isinstance(depth, int) and statically_known_true(rows <= _FEW_ROWS)

    def is_twin_of(self, other: "_Product") -> bool:
        return (
            look_through(self.x, *RESHAPES) is look_through(other.x, *RESHAPES)
            and self.block_type == other.block_type
            and self.bias is None
            and self.is_streamed()
            and same_sizes(self.factor.meta["val"].shape, other.factor.meta["val"].shape)
        )


def _uncast(node: Any) -> Any:
    """What it is a copy of in another dtype. Rounding a norm's parts less often only brings it nearer the exact one."""
    while (operand := operand_of(node, CAST)) is not None and operand.meta["val"].dtype in DTYPES:
        node = operand
    return node


def _unwidened(node: Any) -> Any:
    return node.args[0] if widens(node) else node


def _factors(node: Any) -> list[tuple[Any, Any]]:
    """Either way round."""
    both = node.args if getattr(node, "target", None) is aten.mul.Tensor else ()
    return [both, both[::-1]] if both and all(isinstance(each, Node) for each in both) else []


def _epsilon(scale: Any, x: Node) -> float | None:
    """If `scale` is rsqrt(mean(x ** 2, -1, keepdim=True) + epsilon)."""
    shifted = operand_of(scale, aten.rsqrt.default)
    mean = operand_of(shifted, aten.add.Tensor, aten.add.Scalar)
    square = operand_of(mean, aten.mean.dim)
    base = operand_of(square, aten.pow.Tensor_Scalar)
    if base is None or _unwidened(base) is not x or square.args[1] != 2 or shifted.kwargs or mean.kwargs:
        return None
    is_by_row = mean.args[1:] in (([-1], True), ([x.meta["val"].dim() - 1], True))
    return float(shifted.args[1]) if is_by_row and isinstance(shifted.args[1], float) else None


def _norm_before(product: _Product) -> tuple[Node, Node, float] | None:
    """The input, the gain and the epsilon of an RMS norm."""
    given = product.x.meta["val"]
    for gain, normed in _factors(_uncast(look_through(product.x, *RESHAPES))):
        for operand, scale in _factors(_uncast(normed)) if is_line(gain.meta["val"], given.shape[1]) else ():
            x = _unwidened(operand)
            value = x.meta["val"]
            is_alike = is_plain(value) and value.dtype == given.dtype and same_sizes(value.shape[-1:], given.shape[1:])
            if is_alike and (epsilon := _epsilon(scale, x)) is not None:
                return x, gain, epsilon
    return None


def _twin(product: _Product, epilogue: Epilogue) -> _Product | None:
    """An operand that is another product of the same input, as in a gated feed-forward layer."""
    for operand in epilogue.operands():
        other = _Product.of(look_through(operand, *RESHAPES))
        is_private = other and len(other.node.users) == 1 and all(user in epilogue.nodes for user in operand.users)
        if (
            other
            and is_private
            and other.is_twin_of(product)
            and same_sizes(operand.meta["val"].shape[-1:], other.node.meta["val"].shape[1:])
        ):
            epilogue.twin = operand
            return other
    return None


def _fuse_linear(product: _Product, epilogue: Epilogue) -> None:
    norm, twin = (_norm_before(product), _twin(product, epilogue)) if product.is_streamed() else (None, None)
    if not norm and len(epilogue.nodes) == 1:
        return
    place, (x, gain, epsilon) = epilogue.place(), norm or (product.x, None, 0.0)
    if norm:
        x = call_before(place, aten.reshape.default, x, [-1, product.x.meta["val"].shape[1]])
    weights = product.weight(place), product.block_type, twin and twin.weight(place)
    epilogue.replace_with(call_before(place, _LINEAR, x, *weights, gain, epsilon, *epilogue.arguments()))


def _is_tiled_convolution(node: Any) -> bool:
    if node.target is not aten.convolution.default or node.args[6] or node.args[8] != 1:  # transposed, or grouped
        return False
    value, sizes = node.meta["val"], [*node.args[3], *node.args[4], *node.args[5]]
    is_dense = is_plain(value, statically_known_true(value.stride(1) == 1))
    is_spelt_out = len(sizes) == 3 * (value.dim() - 2) and all(isinstance(size, int) for size in sizes)
    return is_dense and is_spelt_out and statically_known_true(value.shape[1] >= _MIN_FILTERS)


def _fuse_convolution(node: Node, epilogue: Epilogue) -> None:
    if len(epilogue.nodes) > 1:
        operands = *node.args[:2], *node.args[3:6], epilogue.channels_last, *epilogue.arguments()
        epilogue.replace_with(call_before(epilogue.place(), _CONVOLUTION, *operands))


def _cancel_transposes(graph: torch.fx.Graph) -> None:
    """A weight's gradient is a product that is transposed twice."""
    for node in [node for node in graph.nodes if is_transpose(node)]:
        once: Any = node.args[0]
        if is_transpose(once) and _Product.of(once.args[0]) and all(user.target is CAST for user in node.users):
            node.replace_all_uses_with(once.args[0])
            erase_unused([node])


def fuse_into_products(graph: torch.fx.Graph) -> None:
    _cancel_transposes(graph)
    # A product moves down to its last operand, and so must not pass a write.
    writes = (node for node in graph.nodes if getattr(getattr(node.target, "_schema", None), "is_mutable", False))
    limit = next(writes, graph.output_node())
    for node in list(graph.nodes):
        product = _Product.of(node)
        if node._erased or not node.users or not (product or _is_tiled_convolution(node)):
            continue
        epilogue = Epilogue.after(node, product.bias if product else node.args[2])
        if epilogue.results() and epilogue.place() <= limit:
            _fuse_linear(product, epilogue) if product else _fuse_convolution(node, epilogue)
