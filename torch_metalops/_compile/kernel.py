"""A group of fused Inductor nodes as one Slang kernel.

A reduction has rows, each done by a team of threads in one or more passes over its columns; what is computed once
per row lies between the passes. A kernel with no reduction is a single pass. Each step of a pass loads its packs, then
computes its elements in a loop over `k` that is unrolled, and only then stores, so that its loads overlap.
A short row's steps, numbered `j`, are unrolled too, and a pack that one pass has loaded serves the later ones.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sympy  # type: ignore[import-untyped]
import torch
from torch._inductor.codegen.simd import SIMDKernel
from torch._inductor.codegen.simd_kernel_features import DisableReduction, EnableReduction
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from .._api.shader import DTYPE_NAMES, GROUP_SIZE, Parameter, arguments_struct
from . import plan
from .values import Value, Values, formula, slang_type

_K = sympy.Symbol("k", integer=True, nonnegative=True)
_INTEGERS_BY_SIZE = {dtype.itemsize: dtype for dtype in (torch.int8, torch.int16, torch.int32, torch.int64)}
# The op that merges partial results, and the value that it leaves unchanged.
_REDUCTIONS = {
    "sum": ("add", "{T}(0)"),
    "prod": ("mul", "{T}(1)"),
    "any": ("maximum", "{T}(0)"),
    "max": ("maximum", "lowest({T}(0))"),
    "min": ("minimum", "highest({T}(0))"),
}


def _dtype(buffer: str) -> torch.dtype:
    """Inductor may copy any tensor to change its strides. One that no kernel computes with is copied as integers."""
    dtype: torch.dtype = V.graph.get_dtype(buffer)
    return dtype if dtype in DTYPE_NAMES else _INTEGERS_BY_SIZE.get(dtype.itemsize, dtype)


def _argument(buffer: str) -> str:
    return buffer if _dtype(buffer) == V.graph.get_dtype(buffer) else f"{buffer}.view({_dtype(buffer)})"


@dataclass
class _Scope:
    lines: list[str] = field(default_factory=list)
    known: dict[str, Value] = field(default_factory=dict)  # by the text that computes it
    stored: dict[str, Value] = field(default_factory=dict)  # by buffer
    stores: list[tuple[str, sympy.Expr, Value]] = field(default_factory=list)


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), "}"]


class Kernel(Values):
    """Runs the nodes' bodies, as their ops handler."""

    def __init__(self, schedule: list[Any], rows: sympy.Expr, columns: sympy.Expr) -> None:
        self._rows, self._columns, self._reduces = rows, columns, columns != 1
        self._names = (f"v{i}" for i in itertools.count())
        self._tensors: dict[str, str] = {}
        self._sizes: dict[tuple[sympy.Expr, torch.dtype], str] = {}
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._symbols: dict[sympy.Expr, Value] = {_K: Value("k", torch.int32)}
        self._varying = {_K}  # the symbols that differ among a step's elements
        self._masks: list[Value] = []
        self._in_range: dict[sympy.Expr, Value] = {}  # of each index that was loaded
        self._meanings: dict[sympy.Expr, sympy.Expr] = {}  # of coordinates, the same in every pass
        self._held: dict[tuple[str, sympy.Expr], str] = {}  # packs, by tensor and index
        # Nested: the kernel, a step of a pass, an element of a step.
        self._outer, self._step, self._element = _Scope(), _Scope(), _Scope()
        self._scope = self._outer
        self._merges: list[str] = []
        self.uses_float64 = False

        runs: list[tuple[bool, list[Any]]] = [(True, [])]
        for entry in schedule:
            if entry is DisableReduction or entry is EnableReduction:
                runs.append((entry is EnableReduction, []))
            else:
                runs[-1][1].append(entry)
        self.local_buffers = self._find_local_buffers(runs)
        in_passes = [node for is_pass, nodes in runs if is_pass for node in nodes]
        self._plan = plan.choose(in_passes, self.local_buffers, rows, columns)
        self.threads = self._plan.threads
        if self._reduces:
            self._find_row()
        for is_pass, nodes in runs:
            if is_pass and nodes:
                self._run_pass(nodes)
            else:
                self._run(nodes, sympy.S.One)
        self._store_rows()

    def finish(self) -> tuple[str, list[Parameter], list[Any]]:
        """The source, its parameters for `_C.Shader`, and their arguments: buffer names and sympy expressions."""
        parameters = [
            (member, "write" if name in self._written else "read", _dtype(name))
            for name, member in self._tensors.items()
        ]
        parameters += [(member, "number", dtype) for (_, dtype), member in self._sizes.items()]
        self.uses_float64 |= any(dtype == torch.float64 for *_, dtype in parameters)
        body = "\n".join(_block("void kernel(uint group, uint lane)", self._outer.lines))
        return (
            f"{arguments_struct(parameters)}{body}\n",
            parameters,
            [*map(_argument, self._tensors), *(size for size, _ in self._sizes)],
        )

    @staticmethod
    def _find_local_buffers(runs: list[tuple[bool, list[Any]]]) -> OrderedSet[str]:
        """Those that stay in registers: no other kernel reads them, and no later pass reads their elements."""
        ops = OrderedSet(node.get_name() for _, nodes in runs for node in nodes)
        local: OrderedSet[str] = OrderedSet()
        for i, (is_pass, nodes) in enumerate(runs):
            later = {read.name for _, rest in runs[i + 1 :] for node in rest for read in node.read_writes.reads}
            for node in nodes:
                for name in node.get_buffer_names():
                    read_again = is_pass and not node.is_reduction() and name in later
                    if not read_again and V.graph.scheduler.can_buffer_be_removed_through_fusion(name, ops):
                        local.add(name)
        return local

    # Threads and loops

    def _find_row(self) -> None:
        """Threads past the last row repeat it, since they must reach the barriers."""
        team, spacing = self._plan.team, self._plan.spacing
        rows = self.evaluate(self._rows)
        within = f"lane % {spacing}" if spacing > 1 else f"lane / {team}"
        self._outer.lines += [
            f"let member = lane / {spacing} % {team};",
            f"let ownRow = group * {GROUP_SIZE // team} + {within};",
            f"let rowLives = ownRow < uint({rows});",
            f"let row = min(ownRow, uint({rows}) - 1);",
        ]

    def _run_pass(self, nodes: list[Any]) -> None:
        count, packed, team = self._plan.count, self._plan.packed, self._plan.team
        extent = f"uint({self.evaluate(self._columns if self._reduces else self._rows)})"
        if packed:
            extent += f" / {count}"
        self._step, self._element = _Scope(), _Scope()
        # `place` counts packs or elements. Elements past the end repeat the last one, and are not stored.
        held = self._plan.held_steps
        own = "first" if packed else f"first + k * {team}"
        may_be_past = bool(held) or not packed
        self._element.lines.append(f"let lives = {f'{own} < {extent}' if may_be_past else 'true'};")
        place = f"min({own}, {extent} - 1)" if may_be_past else own
        (self._step if packed else self._element).lines.append(f"let place = {place};")
        self._scope = self._element
        self._run(nodes, self._columns)
        stores = [line for store in self._element.stores for line in self._store_step(*store)]
        self._scope = self._outer

        step = [*self._step.lines, *self._unrolled(self._element.lines)]
        step += _block(f"if (rowLives && first < {extent})", stores) if self._reduces and stores else stores
        stride = team if packed else team * count
        if held:
            step.insert(0, f"let first = member + j * {stride};")
            self._outer.lines += _block(f"[ForceUnroll] for (uint j = 0; j < {held}; j++)", step)
        elif self._reduces:
            self._outer.lines += _block(f"for (uint first = member; first < {extent}; first += {stride})", step)
        else:
            self._outer.lines += [f"let first = group * {stride} + lane;", f"if (first >= {extent}) return;", *step]
        if self._merges and team > 1:
            spacing = self._plan.spacing
            self._outer.lines += _block(f"for (uint d = {spacing}; d < {spacing * team}; d *= 2)", self._merges)
        self._merges = []

    def _unrolled(self, lines: list[str]) -> list[str]:
        return _block(f"[ForceUnroll] for (int k = 0; k < {self._plan.count}; k++)", lines)

    def _run(self, nodes: list[Any], columns: sympy.Expr) -> None:
        for node in nodes:
            self._node = node
            ranges = node.get_ranges()
            coordinates = SIMDKernel.map_kernel_groups_to_node_sizes([self._rows, columns], ranges, self._coordinates)
            with V.set_ops_handler(self):  # type: ignore[arg-type]
                node._body(*coordinates)
            self._masks.clear()

    def _coordinates(self, rows: list[sympy.Expr], columns: list[sympy.Expr]) -> list[list[sympy.Expr]]:
        by_row = self._split("row", rows, self._outer) if self._reduces else []
        sizes = list(columns if self._reduces else rows)
        if self._scope is self._outer or not sizes:
            by_place = [sympy.S.Zero] * len(sizes)
        elif self._plan.packed:
            sizes[-1] //= self._plan.count
            by_place = self._split("place", sizes, self._step)
            by_place[-1] = by_place[-1] * self._plan.count + _K
        else:
            by_place = self._split("place", sizes, self._element)
        return [by_row, by_place] if self._reduces else [by_place, [sympy.S.Zero] * len(columns)]

    def _split(self, flat: str, sizes: list[sympy.Expr], scope: _Scope) -> list[sympy.Expr]:
        """coordinate[d] = flat / prod(sizes[d + 1:]) % sizes[d]"""

        def coordinate(d: int) -> Value:
            text = f"{flat} / uint({self.evaluate(math.prod(sizes[d + 1 :]))})"
            return self.let(f"int({text} % uint({self.evaluate(sizes[d])}))" if d else f"int({text})", torch.int32)

        values = self._within(scope, lambda: [coordinate(d) for d in range(len(sizes))])
        symbols = [self._name(value, scope) for value in values]
        self._meanings |= {symbol: sympy.Symbol(f"{flat} {sizes} {d}") for d, symbol in enumerate(symbols)}
        return symbols

    def _within(self, scope: _Scope, emit: Callable[[], Any]) -> Any:
        current, self._scope = self._scope, scope
        result = emit()
        self._scope = current
        return result

    def _name(self, value: Value, scope: _Scope) -> sympy.Expr:
        symbol = sympy.Symbol(value.text, integer=True, nonnegative=True)
        self._symbols[symbol] = value
        if scope is self._element:
            self._varying.add(symbol)
        return symbol

    # Values

    def let(self, text: str, dtype: torch.dtype) -> Value:
        self.uses_float64 |= dtype == torch.float64
        key = f"{slang_type(dtype)} {text}"
        if key not in self._scope.known:
            self._scope.known[key] = Value(next(self._names), dtype)
            self._scope.lines.append(f"let {self._scope.known[key]} = {slang_type(dtype)}({text});")
        return Value(self._scope.known[key].text, dtype)

    def symbol(self, expression: sympy.Expr, dtype: torch.dtype) -> Value | None:
        if not expression.free_symbols.isdisjoint(self._symbols):
            return self._symbols.get(expression)
        passed = torch.int64 if expression.is_integer or expression.is_Boolean else torch.float32
        member = self._sizes.setdefault((expression, passed), f"s{len(self._sizes)}")
        return Value(f"args.{member}.value", passed)

    def index_expr(self, expression: sympy.Expr, dtype: torch.dtype) -> Value:
        """In 64 bits unless it only shifts a coordinate, as the masks of pads and `cat` do."""
        shift, rest = sympy.sympify(expression).as_coeff_Add()
        is_place = rest in self._symbols or (rest - _K) / self._plan.count in self._symbols
        narrow = dtype == torch.int32 or (is_place and abs(shift) < 2**30)
        return self.to_dtype(self.evaluate(expression, torch.int32 if narrow else torch.int64), dtype)

    value_expr = index_expr

    def masked(self, mask: Value, body: Callable[[], Value], other: Any) -> Value:
        depth = len(self._masks)
        self._masks.append(mask)
        value = body()
        del self._masks[depth:]
        return self.where(mask, value, other)

    def _is_within(self, index: Value, size: Any, required: bool) -> Value:
        """Whether 0 <= index < size. If that is required, its failure raises a fault."""
        holds = self.and_(self.ge(index, 0), self.lt(index, self.evaluate(size, torch.int64)))
        if required:
            # A thread that only repeats another's work may read an index before that one has stored it.
            lives = [*["rowLives"] * self._reduces, *["lives"] * (self._scope is self._element)]
            conditions = " && ".join(map(str, [*lives, *self._masks, f"!{holds}"]))
            self._scope.lines.append(f"if ({conditions}) args.fault.raise();")
        return holds

    def check_bounds(self, expression: sympy.Expr, size: sympy.Expr, lower: bool, upper: bool) -> None:
        index = self.evaluate(expression, torch.int64)
        self._masks.append(self._is_within(index if lower else self.maximum(index, 0), size, True))

    def indirect_indexing(self, index: Value, size: Any, check: bool = True, wrap_neg: bool = True) -> sympy.Expr:
        index = self.to_dtype(index, torch.int64)
        extent = self.evaluate(size, torch.int64)
        if wrap_neg:
            index = self.where(self.lt(index, 0), self.add(index, extent), index)
        holds = self._is_within(index, size, check)
        symbol = self._name(self.let(f"{holds} ? int({index}) : 0", torch.int32), self._scope)
        self._in_range[symbol] = holds
        return symbol

    # Memory

    def _tensor(self, name: str, accessed: set[str]) -> str:
        name = V.graph.scheduler.mutation_real_name.get(name, name)
        accessed.add(name)
        return "args." + self._tensors.setdefault(name, f"t{len(self._tensors)}")

    def _is_pack(self, index: sympy.Expr, dtype: torch.dtype) -> bool:
        start = sympy.expand(index - _K)
        return (
            self._plan.packed
            and self._scope is self._element
            and dtype.itemsize * self._plan.count <= plan.PACK_BYTES
            and start.free_symbols.isdisjoint(self._varying)
            and all(term.as_coeff_Mul()[0] % self._plan.count == 0 for term in sympy.Add.make_args(start))
        )

    def _pack_start(self, index: sympy.Expr) -> Value:
        start: Value = self._within(self._step, lambda: self.evaluate(sympy.expand(index - _K)))
        return start

    def load(self, name: str, index: sympy.Expr) -> Value:
        for scope in (self._scope, self._outer):
            if name in scope.stored:
                return scope.stored[name]
        tensor, dtype = self._tensor(name, self._read), _dtype(name)
        if self._masks or not self._is_pack(index, dtype):
            text = f"{tensor}.load({self.evaluate(index)})"
            return self.let(f"{' && '.join(map(str, self._masks))} ? {text} : 0" if self._masks else text, dtype)
        return self.let(f"{self._load_pack(tensor, index, dtype)}.get(k)", dtype)

    def _load_pack(self, tensor: str, index: sympy.Expr, dtype: torch.dtype) -> str:
        key = tensor, index.xreplace(self._meanings)
        if key in self._held:
            return self._held[key]
        text = f"fused::load<{self._plan.count}>({tensor}, {self._pack_start(index)})"
        if self._plan.held_steps and len(self._held) < plan.MAX_HELD:
            pack = next(self._names)
            self._outer.lines.append(f"Pack<{DTYPE_NAMES[dtype]}> {pack}[{self._plan.held_steps}];")
            self._step.lines.append(f"{pack}[j] = {text};")
            return self._held.setdefault(key, f"{pack}[j]")
        if text not in self._step.known:
            self._step.known[text] = Value(next(self._names), dtype)
            self._step.lines.append(f"let {self._step.known[text]} = {text};")
        return self._step.known[text].text

    def store(self, name: str, index: sympy.Expr, value: Value, mode: str | None = None) -> None:
        assert mode is None, "accumulating scatters are eager ops"
        value = self.to_dtype(value, _dtype(name))
        for alias in (name, *self._node.get_output(name).get_mutations()):
            self._scope.stored[alias] = value
        if name not in self.local_buffers:
            self._scope.stores.append((name, index, value))

    def _store_step(self, name: str, index: sympy.Expr, value: Value) -> list[str]:
        """Keeps each element's value, and returns the lines that store them all."""
        tensor, count, kept = self._tensor(name, self._written), self._plan.count, next(self._names)
        self._held = {key: pack for key, pack in self._held.items() if key[0] != tensor}
        if self._is_pack(index, value.dtype):
            self._step.lines.append(f"var {kept} = Pack<{DTYPE_NAMES[value.dtype]}>();")
            self._element.lines.append(f"{kept}.set(k, {value.number});")
            return [f"fused::store<{count}>({tensor}, {self._pack_start(index)}, {kept});"]
        at = self.evaluate(index)
        self._step.lines.append(f"{DTYPE_NAMES[value.dtype]}.Value {kept}[{count}]; int {kept}At[{count}];")
        self._element.lines.append(
            f"{kept}[k] = {value.number}; {kept}At[k] = {self._where_valid('lives', index)} ? {at} : -1;"
        )
        return self._unrolled([f"if ({kept}At[k] >= 0) {tensor}.store({kept}At[k], {kept}[k]);"])

    def _where_valid(self, condition: str, index: sympy.Expr) -> str:
        loaded = sorted(index.free_symbols & self._in_range.keys(), key=str)
        return " && ".join([condition, *(self._in_range[symbol].text for symbol in loaded)])

    def _store_rows(self) -> None:
        stores = [
            f"if ({self._where_valid('true', index)}) "
            f"{self._tensor(name, self._written)}.store({self.evaluate(index)}, {value.number});"
            for name, index, value in self._outer.stores
        ]
        if stores and self._read & self._written:
            # The rest of a team may not yet have read the value that its first member replaces.
            self._outer.lines.append("AllMemoryBarrierWithGroupSync();")
        if stores:
            self._outer.lines += _block("if (rowLives && member == 0)", stores)

    def reduction(self, dtype: torch.dtype, src_dtype: torch.dtype, kind: str, value: Value) -> Value:
        op, identity = _REDUCTIONS[kind]
        if dtype == torch.bool:
            # As integers, which is how they are exchanged.
            op, identity = ("minimum", "1") if kind in ("min", "prod") else ("maximum", "0")
        held = torch.int32 if dtype == torch.bool else dtype
        total, operand = next(self._names), self._widen(self._widen(value, dtype), held)
        self._outer.lines.append(f"var {total} = {identity.format(T=slang_type(held))};")
        self._element.lines.append(f"if (lives) {total} = {formula(op, held, total, operand.text)};")
        self._merges.append(f"{total} = {formula(op, held, total, f'fused::exchange({total}, lane, d)')};")
        return Value(total, held)

    def store_reduction(self, name: str, index: sympy.Expr, value: Value) -> None:
        """The total is only final after the pass, so it is converted where it is used."""
        dtype = _dtype(name)
        total = Value(f"{slang_type(dtype)}(roundTo<{DTYPE_NAMES[dtype]}>({value}))", dtype)
        self._outer.stored[name] = total
        if name not in self.local_buffers:
            self._outer.stores.append((name, index, total))
