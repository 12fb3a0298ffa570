"""The table of layers in docs/architecture.md, and the one name of each op family."""

import ast
import re

import pytest

from support import ROOT
from torch_metalops import _manifest

ROWS = re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
MAY_USE = {
    folder: {f"{folder.rpartition('/')[0]}/{name}" for name in re.findall(r"`(\w+)/`", used)} for folder, used in ROWS
}
FAMILIES = {entry.family for entry in _manifest.load()}


def used_by(path):
    """The paths that a file includes or imports, from the root."""
    text = path.read_text()
    if path.suffix == ".slang":
        imports = [name.replace(".", "/") for name in re.findall(r"^\s*(?:__exported )?import ([\w.]+);", text, re.M)]
        return [f"shaders/{name}" for name in imports + re.findall(r'#include "(.*)"', text)]
    if path.suffix != ".py":
        return [f"csrc/{name}" for name in re.findall(r'#include "(.*)"', text) if (ROOT / "csrc" / name).exists()]
    relative = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom) and node.level]
    return [
        path.parents[node.level - 1].joinpath(*(node.module or "").split("."), name.name).relative_to(ROOT).as_posix()
        for node in relative
        for name in node.names
    ]


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h", ".mm", ".slang", ".py")]


def folders(parent):
    return {
        path.name for path in (ROOT / parent).iterdir() if path.is_dir() and sources(path) and not path.is_symlink()
    }


@pytest.mark.parametrize("parent", ["csrc", "shaders", "torch_metalops"])
def test_a_layer_uses_only_what_the_table_allows(parent):
    layers = {f"{parent}/{name}" for name in folders(parent)}
    assert layers == {folder for folder in MAY_USE if folder.startswith(f"{parent}/")}
    crossings = [
        f"{path.relative_to(ROOT)} uses {used}"
        for layer in layers
        for path in sources(layer)
        for used in used_by(path)
        if "/".join(used.split("/")[:2]) in layers - MAY_USE[layer] - {layer}
    ]
    assert crossings == []


@pytest.mark.parametrize("parent", ["csrc/ops", "shaders/ops", "torch_metalops/_decompositions", "tests/ops"])
def test_families_have_one_name_and_keep_apart(parent):
    assert folders(parent) <= FAMILIES
    others = {family: tuple(f"{parent}/{other}/" for other in FAMILIES - {family}) for family in folders(parent)}
    crossings = [
        (path.name, used)
        for family, foreign in others.items()
        for path in sources(f"{parent}/{family}")
        for used in used_by(path)
        if used.startswith(foreign)
    ]
    assert crossings == []


def defines(topic, function):
    """A macro may define a function and its backward pass together."""
    name = function.removesuffix("_backward")
    return re.search(rf"\b{name}(_backward)?[(,]", (ROOT / f"csrc/ops/{topic}.cpp").read_text())


def test_a_manifest_files_functions_are_in_the_file_of_its_name():
    missing = [
        (entry.topic, kernel.function)
        for entry in _manifest.load()
        for kernel in entry.kernels
        if kernel.function and not defines(entry.topic, kernel.function)
    ]
    assert missing == []


def test_an_op_launches_only_its_own_familys_shaders_and_writes_no_kernel_code():
    for path in sources("csrc/ops"):
        text = path.read_text()
        shaders = re.findall(r'"((?:ops|kernels)/[\w/]+)"', text)
        assert all((ROOT / f"shaders/{shader}.slang").exists() for shader in shaders), path
        assert all(shader.startswith(("kernels/", f"ops/{path.parent.name}/")) for shader in shaders), path
        assert not re.search(r"\.source\(|Functor::Generated", text), path
