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

from .._api import device as _device
from .._api.shader import GROUP_SIZE

# A kernel's nodes in order, and whether each run of them is a pass over the elements, or is done once for each row.
Runs = list[tuple[bool, list[Any]]]

PACK_BYTES = 16
_MAX_PACK = 8
# Loads in flight per thread where packs can't be used, or lie along the rows.
UNROLL = 4
# A row gets more threads until each has no more than this many packs, or unrolled steps.
_STEPS_PER_THREAD = 2
# Rows of a dynamic length may turn out much longer than the first that were seen.
_MIN_DYNAMIC_TEAM = 32
# Neighbouring rows in a group, where it is the rows that are adjacent in memory.
_ADJACENT_ROWS = 32
# With so many threads for each compute unit, more only add to the merging, which then takes as long as the loads.
_THREADS_PER_UNIT = 512
# So a row then keeps to a team that merges without barriers, if that leaves each thread no more than so many steps.
_SMALL_TEAM, _MAX_STEPS_IN_SMALL_TEAM = 32, 8
# And adjacent rows get a thread each, up to so many columns.
_MAX_COLUMNS_ALONE = 128


def _hint(size: Any) -> int:
    """A typical value, which sets only the speed. It adds no guard."""
    value = sympy.sympify(size).xreplace(V.graph.sizevars.shape_env.backed_var_to_val)
    return int(value) if value.is_number else 8192


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()


def _innermost(node: Any, rows: sympy.Expr, columns: sympy.Expr, of_rows: bool) -> sympy.Expr:
    """The size of the node's innermost loop over rows or columns, once its loops are split into those."""
    found = []

    def note(*groups: list[sympy.Expr]) -> list[list[sympy.Expr]]:
        found.extend(groups[0 if of_rows else 1])
        return [[sympy.S.Zero] * len(group) for group in groups]

    SIMDKernel.map_kernel_groups_to_node_sizes([rows, columns], node.get_ranges(), note)
    return found[-1] if found else sympy.S.One


def _pack_width(nodes: list[Any], local: Container[str], rows: sympy.Expr, columns: sympy.Expr) -> int:
    # Other dependencies only order two nodes, and may name something that is not a tensor.
    deps = [dep for node in nodes for dep in node.read_writes.reads_and_writes() if isinstance(dep, MemoryDep)]
    # What stays in registers, one value for each row, and indices beside other data don't narrow the packs.
    large = [dep for dep in deps if dep.name not in local and (columns == 1 or V.graph.get_numel(dep.name) != rows)]
    dtypes = {V.graph.get_dtype(dep.name) for dep in large or deps}
    return min(PACK_BYTES // max(dtype.itemsize for dtype in (dtypes - {torch.int64} or dtypes)), _MAX_PACK)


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
    packs_rows: bool = False  # a thread has `count` whole rows, and its step is one column of them


def _whole_groups(items: sympy.Expr, per_group: int) -> sympy.Expr:
    return FloorDiv(items + per_group - 1, per_group) * GROUP_SIZE


def choose(runs: Runs, local: Container[str], rows: sympy.Expr, columns: sympy.Expr) -> Plan:
    """`local` are the buffers that are never stored."""
    nodes = [node for is_pass, run in runs if is_pass for node in run]
    width = _pack_width(nodes, local, rows, columns)

    def divides(count: int, among: list[Any], of_rows: bool) -> bool:
        sizes = (_innermost(node, rows, columns if node in nodes else sympy.S.One, of_rows) for node in among)
        return all(V.graph.sizevars.statically_known_multiple_of(size, count) for size in sizes)

    packed = divides(width, nodes, of_rows=columns == 1)
    count = width if packed else UNROLL
    if columns == 1:
        return Plan(count, packed, GROUP_SIZE, 1, _whole_groups(rows, count * GROUP_SIZE))

    enough = _device.get_device_properties(nodes[0].get_device()).multi_processor_count * _THREADS_PER_UNIT
    spacing = 1
    if _rows_are_adjacent(nodes):
        count = min(width, _power_of_two(_hint(rows) // enough + 1) // 2)
        is_short = columns.is_number and columns <= _MAX_COLUMNS_ALONE
        if count and is_short and nodes == runs[0][1] and divides(count, [n for _, run in runs for n in run], True):
            return Plan(count, True, 1, GROUP_SIZE, _whole_groups(rows, count * GROUP_SIZE), packs_rows=True)
        count, packed, spacing = UNROLL, False, min(_power_of_two(_hint(rows)), _ADJACENT_ROWS)
    steps = -(-_hint(columns) // count)
    wanted = _power_of_two(-(-steps // _STEPS_PER_THREAD))
    team = min(wanted if columns.is_number else max(wanted, _MIN_DYNAMIC_TEAM), GROUP_SIZE // spacing)
    if columns.is_number and _hint(rows) * _SMALL_TEAM >= enough and steps <= _SMALL_TEAM * _MAX_STEPS_IN_SMALL_TEAM:
        team = min(team, _SMALL_TEAM)
    per_group = GROUP_SIZE // team
    return Plan(count, packed, team, per_group if spacing > 1 else 1, _whole_groups(rows, per_group))
