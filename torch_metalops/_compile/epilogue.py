"""The pointwise ops that follow a product, as the `struct Fusion` of csrc/kernels/fusion.h."""

import heapq
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._api.shader import DTYPE_NAMES
from .activations import formula_of
from .nodes import CAST, DTYPES, RESHAPES, call_before, erase_unused
from .values import Value, Values, slang_type

aten = torch.ops.aten

# The first two are the host's limits.
_MAX_OPERANDS, _MAX_RESULTS, _MAX_NODES = 6, 2, 48
# ATen's ops, as Inductor's scalar ones.
_OPS = {getattr(aten, name).Tensor: name for name in ("add", "sub", "mul", "div")}
_OPS |= {getattr(aten, name).default: name for name in ("neg", "exp", "erf", "tanh", "sigmoid", "relu")}
_OPS |= {aten.clamp_min.default: "maximum", aten.clamp_max.default: "minimum", aten.where.self: "where"}
_COMPARISONS = {aten.gt.Scalar: "gt", aten.lt.Scalar: "lt"}


def same_sizes(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(statically_known_true(a == b) for a, b in zip(first, second, strict=True))


def is_plain(value: object, channels_last: bool = False) -> bool:
    """Whether it is a tensor of floats on the device, and is known to be dense in that order."""
    if not isinstance(value, torch.Tensor) or value.dtype not in DTYPES or value.device.type != "metalops":
        return False
    dims, step = [*zip(value.shape, value.stride(), strict=True)], 1
    for size, stride in reversed([*dims[:1], *dims[2:], *dims[1:2]] if channels_last else dims):
        if not (statically_known_true(size == 1) or statically_known_true(stride == step)):
            return False
        step *= size
    return True


def is_line(value: Any, length: Any, dims_after: int = 0) -> bool:
    """Whether it has one element for each column of a matrix, or for each channel before so many dimensions."""
    if not is_plain(value):
        return False
    return same_sizes(value.shape, [*[1] * (value.dim() - 1 - dims_after), length, *[1] * dims_after])


@dataclass
class Epilogue:
    """Its nodes all have the product's elements, in its order. The first is the product."""

    nodes: list[Node]
    bias: Node | None
    twin: Node | None = None  # the operand that is a second product's sums
    # Of each node that has another shape than the product: the argument of the view that gave it.
    shapes: dict[Node, Any] = field(default_factory=dict)

    @property
    def _product(self) -> Any:
        return self.nodes[0].meta["val"]

    @property
    def channels_last(self) -> bool:
        return self._product.dim() > 2 and statically_known_true(self._product.stride(1) == 1)

    def _is_line(self, node: Node) -> bool:
        return node is self.bias or is_line(node.meta["val"], self._product.shape[1], self._product.dim() - 2)

    @classmethod
    def after(cls, product: Node, bias: Node | None) -> "Epilogue":
        """The one that stores the least, and so the longest of those. It may be the product alone."""
        grown, best, least = cls([product], bias), 1, float("inf")
        for node in grown._grow():
            results = grown.results()
            size = sum(result.meta["val"].itemsize for result in results)
            computes = any(each.target not in (*RESHAPES, CAST) for each in grown.nodes[1:]) or node.target is CAST
            if computes and len(results) <= _MAX_RESULTS and size <= least and all(map(_is_worth_storing, results)):
                best, least = len(grown.nodes), size
        return cls(grown.nodes[:best], bias, shapes=grown.shapes)

    def _grow(self) -> Iterator[Node]:
        """Takes users in the graph's order. All that they read must come before the first user that is left out."""
        waiting, left_out = sorted(self.nodes[0].users), None
        while waiting and len(self.nodes) < _MAX_NODES:
            node = heapq.heappop(waiting)
            if node in self.nodes:
                continue
            outside = [each for each in node.all_input_nodes if each not in self.nodes]
            is_in_time = left_out is None or all(each < left_out for each in outside)
            if not (is_in_time and len({*self.operands(), *outside}) <= _MAX_OPERANDS and self._admit(node)):
                left_out = left_out or node
                continue
            for user in node.users:
                heapq.heappush(waiting, user)
            yield node

    def _admit(self, node: Node) -> bool:
        value = node.meta.get("val")
        if value is None or not (node.target in _COMPARISONS or is_plain(value, self.channels_last)):
            return False
        if node.target in RESHAPES:
            if self._product.dim() > 2 or not same_sizes(value.shape[-1:], self._product.shape[1:]):
                return False
            self.shapes[node] = node.args[1]
        else:
            if not _is_known(node):
                return False
            for each in node.all_input_nodes:
                given, is_inside = each.meta["val"], each in self.nodes
                is_whole = (is_inside or is_plain(given, self.channels_last)) and same_sizes(given.shape, value.shape)
                is_further = is_whole and not is_inside
                # The op would fuse with what makes this operand, which then need not be stored at all.
                if is_further and len(each.users) == 1 and _is_pointwise(each):
                    return False
                # The norm's kernel moves as many bytes, and hides their latency, which a tile's last steps cannot.
                if is_further and _is_only_normalized(node):
                    return False
                if not (is_whole or (not is_inside and self._is_line(each))):
                    return False
            self.shapes[node] = self.shapes.get(next(each for each in node.all_input_nodes if each in self.nodes))
        self.nodes.append(node)
        return True

    def operands(self) -> list[Node]:
        computed = (node for node in self.nodes[1:] if node.target not in RESHAPES)
        read = [self.bias, *(each for node in computed for each in node.all_input_nodes)]
        return [each for each in dict.fromkeys(read) if each and each not in self.nodes and each is not self.twin]

    def _exits(self) -> list[Node]:
        return [node for node in self.nodes if any(user not in self.nodes for user in node.users)]

    def _source_of(self, node: Any) -> Node:
        """The node whose memory it shares."""
        return self._source_of(node.args[0]) if node.target in RESHAPES else node

    def results(self) -> list[Node]:
        return list(dict.fromkeys(map(self._source_of, self._exits())))

    def place(self) -> Node:
        """The node before which it can run."""
        return min([self.nodes[-1], *(user for node in self.nodes for user in node.users if user not in self.nodes)])

    def arguments(self) -> tuple[str, list[Node], list[int]]:
        """The last three of a fused op."""
        return self._source(), self.operands(), [DTYPES.index(result.meta["val"].dtype) for result in self.results()]

    def replace_with(self, fused: Node) -> None:
        """That op, which stands at `place`."""
        place = fused.next
        stored = {result: call_before(place, operator.getitem, fused, i) for i, result in enumerate(self.results())}
        for node in self._exits():
            value, shape = stored[self._source_of(node)], self.shapes.get(node)
            value = call_before(place, aten.reshape.default, value, shape) if shape else value
            node.replace_all_uses_with(value, lambda user: user not in self.nodes)
        erase_unused(self.nodes)

    def _source(self) -> str:
        writer, members, loads, stores, values = _Writer(), [], [], [], {}
        for i, operand in enumerate(self.operands()):
            dtype, is_whole = operand.meta["val"].dtype, not self._is_line(operand)
            count = "Count" if is_whole else "(given::AlongLine ? Count : 1)"
            members.append(f"Input<{DTYPE_NAMES[dtype]}> operand{i};")
            loads.append(f"let in{i} = loadValues<float, {count}>(operand{i}, {'place' if is_whole else 'column'});")
            values[operand] = Value(f"in{i}[k % {count}]", dtype)
        dtype, sums = self._product.dtype, Value("sums[k]", torch.float32)
        # Rounded as the product's own result would be.
        values[self.nodes[0]] = writer.to_dtype(writer.add(sums, values[self.bias]) if self.bias else sums, dtype)
        if self.twin:
            values[self.twin] = writer.to_dtype(Value("twins[k]", torch.float32), dtype)
        for node in self.nodes[1:]:
            values[node] = writer.compute(node, values)
        for i, result in enumerate(self.results()):
            members.append(f"Output<{DTYPE_NAMES[result.meta['val'].dtype]}> result{i};")
            loads.append(f"float out{i}[Count];")
            writer.lines.append(f"out{i}[k] = {values[result]};")
            stores.append(f"storeValues(result{i}, place, out{i});")
        return "\n".join([
            "#define FUSED", "import lib.math;", "import lib.values;", "struct Fusion {", *members, "uint64_t zero;",
            "[ForceInline]",
            "void finish<let Count : uint>(uint place, uint column, float sums[Count], float twins[Count]) {",
            *loads, "[ForceUnroll] for (uint k = 0; k < Count; k++) {", *writer.lines, "}", *stores, "}", "}",
        ])  # fmt: skip


def widens(node: Any) -> bool:
    return getattr(node, "target", None) is CAST and bool(node.meta["val"].itemsize > node.args[0].meta["val"].itemsize)


def _is_known(node: Node) -> bool:
    is_power = node.target is aten.pow.Tensor_Scalar and node.args[1] in (2, 3)
    is_simple = node.target in _OPS or node.target in _COMPARISONS or node.target is CAST or is_power
    return (is_simple and not node.kwargs) or formula_of(node) is not None


def _is_pointwise(node: Node) -> bool:
    return node.target is CAST or torch.Tag.pointwise in getattr(node.target, "tags", ())


def _is_only_normalized(node: Node) -> bool:
    """Whether nothing reads it but a layer norm, as after the residual connections of BERT."""
    if len(node.users) == 1 and widens(user := next(iter(node.users))):
        node = user
    return {user.target for user in node.users} == {aten.mean.dim, aten.sub.Tensor}


def _is_worth_storing(node: Node) -> bool:
    """What reads a wider copy could as well make it, but for the graph's caller."""
    return node.target not in _COMPARISONS and (not widens(node) or all(user.op == "output" for user in node.users))


class _Writer(Values):
    hidden_zero = "uint(zero)"

    def __init__(self) -> None:
        self.lines: list[str] = []

    def let(self, text: str, dtype: torch.dtype) -> Value:
        self.lines.append(f"let v{len(self.lines)} = {slang_type(dtype)}({text});")
        return Value(f"v{len(self.lines) - 1}", dtype)

    def compute(self, node: Any, values: dict[Node, Value]) -> Value:
        if node.target in RESHAPES:
            return values[node.args[0]]
        if node.target is CAST:
            return self.to_dtype(values[node.args[0]], node.args[1])
        operands = [values[each] if isinstance(each, Node) else each for each in node.args]
        if formula := formula_of(node):
            return self.inline_asm_elementwise(*operands, asm=formula, dtype=node.meta["val"].dtype)
        if node.target is aten.pow.Tensor_Scalar:
            square = self.square(operands[0])
            return square if operands[1] == 2 else self.mul(square, operands[0])
        return getattr(self, (_OPS | _COMPARISONS)[node.target])(*operands)  # type: ignore[no-any-return]
