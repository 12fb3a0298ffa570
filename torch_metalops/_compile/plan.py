"""How a fused kernel's elements are shared among threads."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import sympy  # type: ignore[import-untyped]
import torch
from torch._inductor.codegen.simd import SIMDKernel
from torch._inductor.dependencies import MemoryDep
from torch._inductor.virtualized import V
from torch.utils._sympy.functions import FloorDiv

from .._api.shader import GROUP_SIZE

PACK_BYTES = 16
_MAX_PACK = 8
# Of a kernel's operands, at 4 registers for each step.
MAX_HELD = 6
# Loads in flight per thread where packs can't be used.
_UNROLL = 4
# A row gets more threads until each has no more than this many packs, or unrolled steps.
_STEPS_PER_THREAD = 2
# Rows of a dynamic length may turn out much longer than the first that were seen.
_MIN_DYNAMIC_TEAM = 32
# Neighbouring rows in a group, where it is the rows that are adjacent in memory.
_ADJACENT_ROWS = 32
# From so many such rows, each gets fewer threads, whose merging would otherwise take as long as their loads.
_MANY_ROWS, _STEPS_FOR_MANY_ROWS = 1 << 17, 16


def _hint(size: Any) -> int:
    """A typical value, which sets only the speed. It adds no guard."""
    value = sympy.sympify(size).xreplace(V.graph.sizevars.shape_env.backed_var_to_val)
    return int(value) if value.is_number else 8192


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()


def _innermost(node: Any, rows: sympy.Expr, columns: sympy.Expr) -> sympy.Expr:
    """The size of the node's innermost loop, once its loops are split into rows and columns."""
    found = []

    def note(*groups: list[sympy.Expr]) -> list[list[sympy.Expr]]:
        found.extend(groups[0 if columns == 1 else 1])
        return [[sympy.S.Zero] * len(group) for group in groups]

    SIMDKernel.map_kernel_groups_to_node_sizes([rows, columns], node.get_ranges(), note)
    return found[-1] if found else sympy.S.One


def _rows_are_adjacent(nodes: list[Any]) -> bool:
    """Whether most of what the reductions read is strided along the columns, and contiguous along the rows."""
    votes = 0
    for node in nodes:
        body = node._body
        if node.is_reduction() and body.iter_vars and body.reduce_vars:
            for index in body.get_read_exprs():
                row, column = V.graph.sizevars.stride_hints(index, [body.iter_vars[-1], body.reduce_vars[-1]])
                votes += -1 if column == 1 else int(row == 1 and column != 0)
    return votes > 0


@dataclass(frozen=True)
class Plan:
    count: int  # elements that a thread does in one step
    packed: bool  # they are consecutive; otherwise they are a team apart
    team: int  # threads that share a row; a kernel with no reduction is one row, with a step for each group
    spacing: int  # lanes between the members of a team
    threads: sympy.Expr
    held_steps: int = 0  # of a row whose packs stay in registers from one pass to the next


def _pack_width(nodes: list[Any], local: Container[str], rows: sympy.Expr, columns: sympy.Expr) -> int:
    # Other dependencies only order two nodes, and may name something that is not a tensor.
    names = {dep.name for node in nodes for dep in node.read_writes.reads_and_writes() if isinstance(dep, MemoryDep)}
    # What stays in registers, one value for each row, and indices beside other data don't narrow the packs.
    large = {name for name in names if name not in local and (columns == 1 or V.graph.get_numel(name) != rows)}
    dtypes = {V.graph.get_dtype(name) for name in large or names}
    return min(PACK_BYTES // max(dtype.itemsize for dtype in (dtypes - {torch.int64} or dtypes)), _MAX_PACK)


def choose(nodes: list[Any], local: Container[str], rows: sympy.Expr, columns: sympy.Expr) -> Plan:
    """`nodes` are those that run for every element, and `local` the buffers that are never stored."""
    width = _pack_width(nodes, local, rows, columns)
    sizes = [_innermost(node, rows, columns) for node in nodes]
    packed = all(V.graph.sizevars.statically_known_multiple_of(size, width) for size in sizes)
    count = width if packed else _UNROLL
    if columns == 1:
        step = count * GROUP_SIZE
        return Plan(count, packed, GROUP_SIZE, 1, FloorDiv(rows + step - 1, step) * GROUP_SIZE)

    spacing, steps = 1, _STEPS_PER_THREAD
    if _rows_are_adjacent(nodes):
        count, packed, spacing = _UNROLL, False, min(_power_of_two(_hint(rows)), _ADJACENT_ROWS)
        steps = _STEPS_FOR_MANY_ROWS if _hint(rows) >= _MANY_ROWS else steps
    wanted = _power_of_two(-(-_hint(columns) // (count * steps)))
    team = min(wanted if columns.is_number else max(wanted, _MIN_DYNAMIC_TEAM), GROUP_SIZE // spacing)
    per_group = GROUP_SIZE // team
    threads = FloorDiv(rows + per_group - 1, per_group) * GROUP_SIZE
    is_short = packed and columns.is_number and columns <= team * count * _STEPS_PER_THREAD
    held_steps = -(-int(columns) // (team * count)) if is_short else 0
    return Plan(count, packed, team, per_group if spacing > 1 else 1, threads, held_steps)
