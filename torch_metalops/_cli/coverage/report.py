"""Joins the manifest, the ops that it lacks, and the saved conformance results."""

import collections
import re
from dataclasses import dataclass, field
from pathlib import Path

from torchgen.model import NativeFunction

from ... import _manifest
from ..._manifest import schemas
from .. import results as saved_results
from ..results import Results, Setup

# By dtype: "passed", "failed" or "fallback". A dtype that no case reached is left out.
Verdicts = dict[str, str]
# The ops that the device lacks in any supported release of torch, of which only one can be asked.
LACKING = Path(__file__).with_name("lacking.txt")


@dataclass(frozen=True)
class Row:
    op: str
    forms: list[str]
    family: str
    kind: str
    dtypes: tuple[str, ...]
    releases: str = ""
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
        forms = {op.entry.op: op.names for op in ops if op.entry.layout == "strided"}
        self.rows = [
            Row(
                entry.title,
                forms.get(entry.title, [entry.title]),
                entry.family,
                entry.kind,
                entry.dtypes,
                entry.releases,
            )
            for entry in _manifest.load_all()
        ]
        listed = {form for row in self.rows for form in row.forms}
        self.lacking = sorted(set(LACKING.read_text().split()) - listed)
        self.rows += [Row(names[0], names, "", "fallback", ()) for names in map(_names, schemas.lacking(ops))]
        for setup, results in self.runs.items():
            verdicts = _verdicts(results)
            for row in self.rows:
                found = {} if "(" in row.op else verdicts.get(_root(row.op), {})  # results don't tell layouts apart
                row.results[setup] = {
                    dtype: found[dtype]
                    for dtype in saved_results.DTYPES
                    if dtype in found and (dtype in row.dtypes or found[dtype] == "fallback")
                }
