"""Reads the op manifest in yaml/, and checks it against its schema. Needs neither the extension nor a GPU."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jsonschema
import yaml
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from .. import _torch_version

DIRECTORY = Path(__file__).parents[1] / "_yaml"

# Where the entries that are marked `compiled` lie. The compiler reads no others.
COMPILED_FAMILY = "pointwise"

_FLOATING = ("float16", "bfloat16", "float32", "float64")
_INTEGRAL = ("uint8", "int8", "int16", "int32", "int64")
_UNSIGNED = ("uint16", "uint32", "uint64")
_COMPLEX = ("complex64", "complex128")
ORDINARY = ("bool", *_INTEGRAL, *_FLOATING)
EVERY_DTYPE = (*ORDINARY, *_UNSIGNED, *_COMPLEX)
_GROUPS = {
    "any": EVERY_DTYPE,
    "ordinary": ORDINARY,
    "floating": _FLOATING,
    "integral": _INTEGRAL,
    "unsigned": _UNSIGNED,
    "complex": _COMPLEX,
}


class ManifestError(Exception):
    """A mistake in the manifest. The message starts with the file and the entry."""


@dataclass(frozen=True)
class Kernel:
    """One way to compute an op. Exactly one of expr, each, function, view and decomposition is set."""

    dtypes: tuple[str, ...]
    releases: str = ""
    expr: str | None = None
    when: dict[str, str | float | bool | None] = field(default_factory=dict)
    fails: str | None = None
    message: str | None = None
    each: str | None = None
    function: str | None = None
    stub: str | None = None
    view: bool = False
    decomposition: str | None = None


@dataclass(frozen=True)
class Entry:
    """One overload, such as `add.Tensor` or `torchvision::nms`, which stands for its in-place and out= forms too."""

    file: Path
    op: str
    dtypes: tuple[str, ...]
    kernels: tuple[Kernel, ...]
    schema: str | None = None
    releases: str = ""
    layout: str = "strided"
    operands: list[str] | None = None
    result: str | None = None
    compiled: str | None = None
    convert: dict[str, str] = field(default_factory=dict)
    wide_scalars: bool = False
    distinct_out: bool = False
    any_dtype_if_empty: bool = False
    also_autograd: bool = False
    also_stub: str | None = None
    autograd: str | None = None
    derive_out: bool = False
    samples: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    tested_in: str | None = None

    @property
    def library(self) -> str | None:
        """The package that defines the op, unless that is PyTorch."""
        return self.op.rpartition("::")[0] or None

    @property
    def title(self) -> str:
        """The op, and its layout if that is sparse."""
        return self.op if self.layout == "strided" else f"{self.op}({self.layout})"

    @property
    def family(self) -> str:
        """The name of its folder in yaml/, and so in csrc/ops/, shaders/ops/, _decompositions/ and tests/ops/."""
        return self.file.parent.name

    @property
    def topic(self) -> str:
        """Its file's path within those folders, such as "tensor/pad"."""
        return f"{self.family}/{self.file.stem}"

    @property
    def kind(self) -> str:
        first = self.kernels[0]
        return "view" if first.view else "decomposition" if first.decomposition else "kernel"

    def error(self, problem: str) -> ManifestError:
        return ManifestError(f"{self.file}: entry '{self.op}': {problem}")


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _expand(names: Iterable[str]) -> tuple[str, ...]:
    wanted = {dtype for name in names for dtype in _GROUPS.get(name, (name,))}
    return tuple(dtype for dtype in EVERY_DTYPE if dtype in wanted)


def abbreviate(dtypes: tuple[str, ...]) -> list[str]:
    """The same dtypes, with the names of groups where they fit."""
    names, rest = [], set(dtypes)
    for name, group in _GROUPS.items():
        if rest.issuperset(group):
            names.append(name)
            rest -= set(group)
    return names + [dtype for dtype in dtypes if dtype in rest]


def _read(file: Path, validator: jsonschema.Draft202012Validator) -> Iterator[Entry]:
    try:
        with file.open("rb") as stream:
            items = yaml.load(stream, _Loader)
    except yaml.YAMLError as error:
        raise ManifestError(f"{file}: {error}") from None
    if mistake := next(validator.iter_errors(items), None):
        if not mistake.path:
            raise ManifestError(f"{file}: expected a list of entries, each starting with '- op:'")
        index, *inside = mistake.path
        name = items[index].get("op") if isinstance(items[index], dict) else None
        where = "".join(f"{part}: " for part in inside)
        raise ManifestError(f"{file}: entry '{name or f'number {int(index) + 1}'}': {where}{mistake.message}")
    for item in items:
        kernels = tuple(Kernel(**k | {"dtypes": _expand(k.get("dtypes", item["dtypes"]))}) for k in item["kernels"])
        ops, layouts = [item["op"]] if isinstance(item["op"], str) else item["op"], item.pop("layouts", ["strided"])
        shared = item | {"dtypes": _expand(item["dtypes"]), "kernels": kernels}
        for op, layout in itertools.product(ops, layouts):
            yield Entry(file, **shared | {"op": op, "layout": layout})


def files(directory: Path = DIRECTORY, family: str = "*") -> list[Path]:
    return sorted(directory.resolve().glob(f"{family}/*.yaml"))


def load_all(directory: Path = DIRECTORY, family: str = "*") -> list[Entry]:
    """The entries of every release of torch."""
    validator = jsonschema.Draft202012Validator(json.loads((DIRECTORY / "schema.json").read_bytes()))
    return [entry for file in files(directory, family) for entry in _read(file, validator)]


def load(directory: Path = DIRECTORY, torch: Version | None = None, family: str = "*") -> list[Entry]:
    """The entries, and their kernels, for one version of torch: by default, the installed one."""
    version = torch or _torch_version.installed()
    release = f"{version.major}.{version.minor}"
    entries = []
    for entry in (entry for entry in load_all(directory, family) if release in SpecifierSet(entry.releases)):
        kernels = tuple(kernel for kernel in entry.kernels if release in SpecifierSet(kernel.releases))
        if not kernels:
            raise entry.error(f"none of its kernels is for torch {release}")
        entries.append(replace(entry, kernels=kernels))
    return entries
