"""Patches of a library that each test makes up."""

import importlib
import itertools
import sys
from pathlib import Path

import pytest

from support import ROOT, output_of, run_python
from torch_metalops import _patches
from torch_metalops._patches._mechanism import Event, replaces

SOURCE = """
def scale(x, factor=2):
    return x * factor

class Box:
    size = property(lambda self: 1, lambda self, size: None)
    empty = classmethod(lambda cls: cls.__name__)
"""
NAMES = (f"made_up_library_{number}" for number in itertools.count())


@pytest.fixture
def library(tmp_path, monkeypatch):
    name = next(NAMES)
    (tmp_path / f"{name}.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    return name


def installed(replacement, *target, **options):
    replacement.__module__ = "torch_metalops._patches.data_parallel"
    patch = replaces(*target, **options)(replacement)
    patch.install()
    return patch


def one_more(original, x, *args, **kwargs):
    return original(x, *args, **kwargs) + 1


def test_a_patch_waits_for_its_library(library):
    patch = installed(one_more, library, "scale")
    assert patch.state == f"waiting for {library}" and library not in sys.modules
    assert (importlib.import_module(library).scale(x=2, factor=3), patch.state) == (7, "applied")


def test_properties_and_class_methods_of_a_library_that_came_first(library):
    box = importlib.import_module(library).Box
    installed(lambda original, self: original(self) + 1, library, "Box.size")
    installed(lambda original, cls: original(cls).upper(), library, "Box.empty")
    box().size = 5
    assert (box().size, box.empty()) == (2, "BOX")


def test_a_patch_waits_for_its_event(library):
    module, callbacks = importlib.import_module(library), []
    patch = installed(one_more, library, "scale", when=Event("rain", callbacks.append))
    assert (module.scale(1), patch.state) == (2, "waiting for rain")
    callbacks.pop()()
    assert (module.scale(1), patch.state) == (3, "applied")


@pytest.mark.parametrize(("release", "result"), [("2.9", 2), ("99.0", 3)])
def test_a_release_that_fixed_it_gets_no_patch(library, release, result):
    installed(one_more, library, "scale", fixed_in=release)
    assert importlib.import_module(library).scale(1) == result


@pytest.mark.parametrize(
    ("replacement", "paths", "cause"),
    [
        (one_more, ["scale", "gone"], "gone"),
        (lambda original, x: 0, ["scale"], r"takes \(x, factor\), not \(x\)"),
        (lambda original, y, *args: 0, ["scale"], r"not \(y\)"),
    ],
    ids=["removed", "new parameter", "renamed parameter"],
)
def test_a_changed_target_warns_once_and_is_left_alone(library, replacement, paths, cause):
    patch = installed(replacement, library, *paths)
    with pytest.warns(UserWarning, match=f"skipped its patch .*{cause}") as warned:
        assert importlib.import_module(library).scale(1) == 2
    assert len(warned) == 1 and patch.state.startswith("skipped: ")


@pytest.mark.parametrize("name", _patches.find())
def test_a_patch_has_its_tests_and_its_row(name):
    tests = Path(__file__).with_name(f"test_{name}.py").read_text()
    assert "def test_works(" in tests and "def test_is_needed(" in tests
    assert f"| `{name}` |" in (ROOT / "docs/upstream.md").read_text()


@pytest.mark.parametrize(("setting", "state"), [("on", "applied"), ("OFF", "off")])
def test_info_lists_them(setting, state):
    shown = output_of("-m", "torch_metalops", "info", METALOPS_PATCHES=setting)
    states = dict(line.split()[:2] for line in shown.splitlines() if line.startswith(tuple(_patches.find())))
    assert states.keys() == _patches.find().keys() and states["default_compiler"] == state
    assert set(states.values()) <= ({"off"} if state == "off" else {"applied", "waiting", "not"})


def test_an_unknown_setting_lists_the_valid_ones():
    shown = run_python(code="", METALOPS_PATCHES="0").stderr
    assert "METALOPS_PATCHES='0' is not valid; use one of: off, on" in shown
