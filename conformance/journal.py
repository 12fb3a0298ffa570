"""The results in a working folder, one line each, written as they arrive."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from torch_metalops import _manifest, _settings
from torch_metalops._cli.results import Case, Result, Results, Setup


def build_stamp() -> str:
    """Changes with anything that could change a result, apart from the setup."""
    package = _manifest.DIRECTORY.parent
    files = [*package.rglob("*.py"), *package.glob("*.so"), *_settings.SHADER_DIR.rglob("*.slang")]
    digest = hashlib.sha256()
    for file in sorted([*files, *Path(__file__).parent.glob("*.py")]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


class Journal:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "results.jsonl"

    def read(self, stamp: str | None = None) -> dict[Setup, Results]:
        """The last result of each case: from one build, or from any."""
        found: dict[Setup, Results] = {}
        for case, (outcome, detail, reached, *rule), setup, build in (x for x in self._lines() if isinstance(x, list)):
            if stamp in (None, build):
                found.setdefault(Setup(*setup), {})[Case(*case)] = Result(outcome, detail, tuple(reached), *rule)
        return found

    def start(self, setup: Setup, totals: dict[str, int]) -> None:
        """`totals` is how many cases each column has in all, which depends on the version of torch."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._write("\n" + json.dumps({"setup": astuple(setup), "totals": totals}))

    def totals(self, setup: Setup) -> dict[str, int]:
        starts = [line for line in self._lines() if isinstance(line, dict) and Setup(*line["setup"]) == setup]
        return starts[-1]["totals"] if starts else {}

    def add(self, case: Case, result: Result, setup: Setup, stamp: str) -> None:
        self._write(json.dumps([case, result, astuple(setup), stamp]))

    def _lines(self) -> Iterator[Any]:
        for line in self._file.read_text().splitlines() if self._file.exists() else []:
            with contextlib.suppress(ValueError):  # a run that was killed may have left half a line
                yield json.loads(line)

    def _write(self, line: str) -> None:
        with self._file.open("a") as file:
            file.write(line + "\n")
