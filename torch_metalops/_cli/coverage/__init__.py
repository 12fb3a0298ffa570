"""The report of which ops run on the device, in each of its formats."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import results as saved_results
from ..info import METAL_STATUS
from .markdown import as_markdown
from .report import Report, Row


def _runs(report: Report) -> list[dict[str, Any]]:
    return [
        asdict(setup)
        | {
            "name": str(setup),
            "totals": saved_results.tally(results.items()),
            "passed_by_rule": saved_results.tally_rules(results),
            "not_passed": [
                {"entry": case.entry, "column": case.column, "outcome": result.outcome, "detail": result.detail}
                for case, result in results.items()
                if result.outcome != "passed"
            ],
        }
        for setup, results in report.runs.items()
    ]


def _fields(row: Row, op: str) -> dict[str, Any]:
    results = {str(setup): verdicts for setup, verdicts in row.results.items()}
    fields = {"op": op, "family": row.family, "kind": row.kind, "dtypes": row.dtypes, "results": results}
    return fields | ({"releases": row.releases} if row.releases else {})


def _as_json(report: Report) -> str:
    ops = [_fields(row, form if "::" in form else f"aten::{form}") for row in report.rows for form in row.forms]
    return json.dumps({"note": METAL_STATUS, "conformance": _runs(report), "ops": ops}, indent=2) + "\n"


def _as_html(report: Report) -> str:
    ops = [_fields(row, row.op) for row in report.rows]
    data = {"note": METAL_STATUS, "runs": _runs(report), "ops": ops}
    data |= {"dtypes": list(saved_results.DTYPES), "outcomes": list(saved_results.OUTCOMES)}
    # A message that held "</script>" would end the script.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return (Path(__file__).parent / "page.html").read_text(encoding="utf-8").replace("REPORT_AS_JSON", text)


FORMATS: dict[str, Callable[[Report], str]] = {"md": as_markdown, "json": _as_json, "html": _as_html}
__all__ = ["FORMATS", "Report"]
