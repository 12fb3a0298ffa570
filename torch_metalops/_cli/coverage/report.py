"""Joins the manifest, the ops that it lacks, and the saved conformance results."""

import collections
import re
from dataclasses import dataclass, field

from torchgen.model import NativeFunction

from ... import _manifest
from ..._manifest import schemas
from .. import results as saved_results
from ..results import Results, Setup

# By dtype: "passed", "failed" or "fallback". A dtype that no case reached is left out.
Verdicts = dict[str, str]


@dataclass(frozen=True)
class Row:
    op: str
    forms: list[str]
    family: str
    kind: str
    dtypes: tuple[str, ...]
    results: dict[Setup, Verdicts] = field(default_factory=dict)


def _root(op: str) -> str:
    """`add` for `aten::add_.Tensor`, and `cummax` for `_cummax_helper`: these call each other unseen."""
    return re.sub("_(helper|impl|overrideable)$", "", op.removeprefix("aten::").partition(".")[0].strip("_"))


def _verdicts(results: Results) -> dict[str, Verdicts]:
    """A case that goes wrong counts against the op that it is named for, and against any that no other case passes."""
    verdicts: dict[str, Verdicts] = collections.defaultdict(dict)
    for case, result in sorted(results.items(), key=lambda item: item[1].outcome != "passed"):
        if result.outcome == "fallback":
            verdicts[_root(result.detail)][case.dtype] = "fallback"
            continue
        for root in map(_root, result.reached):
            if result.outcome == "passed":
                verdicts[root][case.dtype] = "passed"
            elif root in case.entry.split(".") or case.dtype not in verdicts[root]:
                verdicts[root][case.dtype] = "failed"
    return verdicts


def _names(forms: list[NativeFunction]) -> list[str]:
    return [str(form.func.name) for form in forms]


class Report:
    def __init__(self, runs: dict[Setup, Results] | None = None) -> None:
        self.runs = saved_results.load() if runs is None else runs
        ops = schemas.resolve(_manifest.load())
        self.rows = [Row(o.entry.op, _names(o.forms), o.entry.family, o.entry.kind, o.entry.dtypes) for o in ops]
        self.rows += [Row(_names(forms)[0], _names(forms), "", "fallback", ()) for forms in schemas.lacking(ops)]
        for setup, results in self.runs.items():
            verdicts = _verdicts(results)
            for row in self.rows:
                found = verdicts.get(_root(row.op), {})
                row.results[setup] = {
                    dtype: found[dtype]
                    for dtype in saved_results.DTYPES
                    if dtype in found and (dtype in row.dtypes or found[dtype] == "fallback")
                }
