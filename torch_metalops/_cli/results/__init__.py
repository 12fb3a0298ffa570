"""The saved results of `make conformance`: one file in this folder for each back end, hardware and release."""

import collections
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from ... import _torch_version

DIRECTORY = Path(__file__).parent
DTYPES = ("float32", "int64", "bool", "float16", "bfloat16", "float64", "complex64")
# From best to worst. An entry gets the worst outcome among its samples.
OUTCOMES = ("passed", "fallback", "error", "wrong", "crashed")
# What a pass may need beyond the default tolerance: the one rule for rounding, or a rule for its entry alone.
RULES = {"rounding": "passed by the rounding rule", "own": "passed by a rule of its own"}


class Case(NamedTuple):
    """One OpInfo entry in one dtype: either its values or its gradients."""

    entry: str
    dtype: str
    gradients: bool

    @property
    def column(self) -> str:
        return self.dtype + " gradients" * self.gradients


class Result(NamedTuple):
    outcome: str
    # The op that fell back, or the sample and its message.
    detail: str = ""
    # The ATen overloads that it called on the device in this dtype.
    reached: tuple[str, ...] = ()
    rule: str = ""


@dataclass(frozen=True)
class Setup:
    backend: str
    hardware: str
    torch: str

    def __str__(self) -> str:
        return f"{self.hardware} ({self.backend}), torch {self.torch}"

    @property
    def release(self) -> str:
        return _torch_version.release(Version(self.torch))

    def file(self, directory: Path) -> Path:
        hardware = "-".join(re.findall("[a-z0-9]+", self.hardware.lower()))
        return directory / f"{self.backend}-{hardware}-torch-{self.release}.json"


Results = dict[Case, Result]


def load(directory: Path = DIRECTORY) -> dict[Setup, Results]:
    found = {}
    for file in sorted(directory.glob("*.json")):
        saved = json.loads(file.read_bytes())
        found[Setup(**saved["setup"])] = {
            Case(entry, column.split()[0], column.endswith("gradients")): Result(
                outcome, detail, (*reached.split(),), *rule
            )
            for entry, groups in saved["entries"].items()
            for columns, outcome, detail, reached, *rule in groups
            for column in columns.split(",")
        }
    return found


def save(setup: Setup, results: Results, directory: Path = DIRECTORY) -> Path:
    """Writes a line for each entry, on which the dtypes that have one result share it."""
    entries: dict[str, dict[Result, list[str]]] = {}
    for case, result in sorted(results.items()):
        entries.setdefault(case.entry, {}).setdefault(result, []).append(case.column)
    lines = []
    for entry, groups in entries.items():
        rows = [[",".join(columns), r.outcome, r.detail, " ".join(r.reached), r.rule] for r, columns in groups.items()]
        lines.append(f"{json.dumps(entry)}:{json.dumps(rows, separators=(',', ':'))}")
    body = ",\n".join(lines)
    setup.file(directory).write_text(f'{{"setup":{json.dumps(asdict(setup))},"entries":{{\n{body}\n}}}}\n')
    return setup.file(directory)


def tally(results: Iterable[tuple[Case, Result]]) -> dict[str, collections.Counter[str]]:
    """How many entries had each outcome, by column."""
    counts: dict[str, collections.Counter[str]] = {}
    for case, result in sorted(results, key=lambda item: (item[0].gradients, DTYPES.index(item[0].dtype))):
        counts.setdefault(case.column, collections.Counter())[result.outcome] += 1
    return counts


def tally_rules(results: Results) -> dict[str, dict[str, int]]:
    """How many of the passes needed each rule, by column."""
    counts = collections.Counter((case.column, result.rule) for case, result in results.items())
    return {column: {rule: counts[column, rule] for rule in RULES} for column in tally(results.items())}


def summary(results: Results) -> tuple[list[str], list[list[str]]]:
    """A table's header and its rows."""
    rules = tally_rules(results)
    rows = [
        [column, n.total(), f"{n['passed'] / n.total():.1%}", *(n[name] for name in OUTCOMES), *rules[column].values()]
        for column, n in tally(results.items()).items()
    ]
    return ["Dtype", "Entries", "Pass rate", *OUTCOMES, *RULES.values()], [[*map(str, row)] for row in rows]
