"""The report of which ops run on the device, from the manifest."""

import collections
import itertools
import json
from collections.abc import Callable

from . import _manifest, _native
from ._info import METAL_STATUS

_INTRODUCTION = """\
# Ops

Generated from `yaml/` by `make docs`. Each op stands for its in-place and `out=` forms too. A *kernel* is our own;
a *decomposition* runs as other device ops. Most of what PyTorch itself builds from these ops, such as `linear`,
`conv1d` and `reshape`, works without being listed. Any other op, and any dtype that the CPU takes and that is not
listed, is a fallback: it runs on the CPU and is counted.

*floating* is float16, bfloat16, float32 and float64; *integral* is uint8 and int8 to int64; *ordinary* is both, and
bool; *unsigned* is uint16 to uint64; *any* adds *complex* to all those.
"""


def _as_json() -> str:
    rows = [
        {
            "op": f"aten::{form.func.name}",
            "family": op.entry.family,
            "kind": op.entry.kind,
            "dtypes": op.entry.dtypes,
        }
        for op in _native.resolve(_manifest.load())
        for form in op.forms
    ]
    return json.dumps({"note": METAL_STATUS, "ops": rows}, indent=2) + "\n"


def _as_markdown() -> str:
    entries = _manifest.load()
    kinds = collections.Counter(entry.kind for entry in entries)
    lines = [_INTRODUCTION, METAL_STATUS, ""]
    lines += [f"{len(entries)} ops: {', '.join(f'{n} {kind}s' for kind, n in kinds.most_common())}."]
    for family, members in itertools.groupby(entries, lambda entry: entry.family):
        lines += ["", f"## {family}", "", "| Op | Kind | Dtypes |", "|---|---|---|"]
        lines += [f"| `{e.op}` | {e.kind} | {', '.join(_manifest.abbreviate(e.dtypes))} |" for e in members]
    return "\n".join(lines) + "\n"


FORMATS: dict[str, Callable[[], str]] = {"md": _as_markdown, "json": _as_json}
