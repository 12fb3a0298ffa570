"""Moves a matrix product's neighbours into its kernel: the pointwise ops after it, and for few rows the norm before."""

import operator
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .epilogue import DTYPES, Epilogue, is_plain, is_row, same_sizes
from .nodes import CAST, RESHAPES, call_before, is_transpose, operand_of

aten = torch.ops.aten

# The kernel for so few streams the weight, and can take a norm and a twin: `kMaxVectorRows` in csrc/ops/packed.
_FEW_ROWS = 8

_LIBRARY = torch.library.Library("torch_metalops", "FRAGMENT")
_LIBRARY.define(
    "_fused_linear(Tensor x, Tensor weight, int? type, Tensor? twin, Tensor? gain, float eps, str source, "
    "Tensor[] operands, int[] dtypes) -> Tensor[]"
)
_LIBRARY.impl(
    "_fused_linear",
    lambda x, weight, *rest: [x.new_empty(x.shape[0], weight.shape[0], dtype=DTYPES[i]) for i in rest[-1]],
    "Meta",
)
_FUSED = torch.ops.torch_metalops._fused_linear.default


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
        if node.target is aten.addmm.default and is_row(node.args[0].meta["val"], value.shape[1]):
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
            _unshaped(self.x) is _unshaped(other.x)
            and self.block_type == other.block_type
            and self.bias is None
            and self.is_streamed()
            and same_sizes(self.factor.meta["val"].shape, other.factor.meta["val"].shape)
        )


def _unshaped(node: Any) -> Any:
    while (operand := operand_of(node, *RESHAPES)) is not None:
        node = operand
    return node


def _uncast(node: Any) -> Any:
    """What it is a copy of in another dtype. Rounding a norm's parts less often only brings it nearer the exact one."""
    while (operand := operand_of(node, CAST)) is not None and operand.meta["val"].dtype in DTYPES:
        node = operand
    return node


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
    if base is None or _uncast(base) is not x or square.args[1] != 2 or shifted.kwargs or mean.kwargs:
        return None
    is_by_row = mean.args[1:] in (([-1], True), ([x.meta["val"].dim() - 1], True))
    return float(shifted.args[1]) if is_by_row and isinstance(shifted.args[1], float) else None


def _norm_before(product: _Product) -> tuple[Node, Node, float] | None:
    """The input, the gain and the epsilon of an RMS norm."""
    given = product.x.meta["val"]
    for gain, normed in _factors(_uncast(_unshaped(product.x))):
        for operand, scale in _factors(_uncast(normed)) if is_row(gain.meta["val"], given.shape[1]) else ():
            x = _uncast(operand)
            value = x.meta["val"]
            is_alike = is_plain(value) and value.dtype == given.dtype and same_sizes(value.shape[-1:], given.shape[1:])
            if is_alike and (epsilon := _epsilon(scale, x)) is not None:
                return x, gain, epsilon
    return None


def _twin(product: _Product, epilogue: Epilogue) -> _Product | None:
    """An operand that is another product of the same input, as in a gated feed-forward layer."""
    for operand in epilogue.operands():
        other = _Product.of(_unshaped(operand))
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


def _fuse(product: _Product, first_write: Node) -> None:
    epilogue = Epilogue.after(product.node, product.bias)
    norm, twin = (_norm_before(product), _twin(product, epilogue)) if product.is_streamed() else (None, None)
    results, exits, place = epilogue.results(), epilogue.exits(), epilogue.place()
    if not results or place > first_write or not (norm or len(epilogue.nodes) > 1):
        return
    x, gain, epsilon = norm or (product.x, None, 0.0)
    if norm:
        x = call_before(place, aten.reshape.default, x, [-1, product.x.meta["val"].shape[1]])
    fused = call_before(
        place, _FUSED, x, product.weight(place), product.block_type,
        twin and twin.weight(place), gain, epsilon, epilogue.source(), epilogue.operands(),
        [DTYPES.index(result.meta["val"].dtype) for result in results],
    )  # fmt: skip
    stored = {result: call_before(place, operator.getitem, fused, i) for i, result in enumerate(results)}
    for node in exits:
        value, shape = stored[epilogue.source_of(node)], epilogue.shapes.get(node)
        value = call_before(place, aten.reshape.default, value, shape) if shape else value
        node.replace_all_uses_with(value, lambda user: user not in epilogue.nodes)
    _erase_unused(epilogue.nodes)


def _erase_unused(nodes: list[Node]) -> None:
    """And so on, what only they used."""
    waiting = [*nodes]
    while waiting:
        node = waiting.pop()
        if not (node._erased or node.users or node.is_impure()):
            waiting += node.all_input_nodes
            node.graph.erase_node(node)


def fuse_into_products(graph: torch.fx.Graph) -> None:
    # A product moves down to its last operand, and so must not pass a write.
    writes = [node for node in graph.nodes if getattr(getattr(node.target, "_schema", None), "is_mutable", False)]
    for node in list(graph.nodes):
        if not node._erased and (product := _Product.of(node)):
            _fuse(product, writes[0] if writes else graph.output_node())
