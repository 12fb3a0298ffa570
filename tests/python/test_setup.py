"""What `make` and the build do before anything is compiled: on other systems and Pythons, and to get Slang."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import ROOT
from torch_metalops import _slang
from torch_metalops._build import slang

ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "PYTHON", "TORCH")}


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def run(*command, first_on_path, **variables):
    variables |= {"PATH": f"{first_on_path}:{os.environ['PATH']}"}
    return subprocess.run(command, cwd=ROOT, env=ENVIRONMENT | variables, capture_output=True, text=True)


def pretend_mac(folder, machine="arm64", release="15.4"):
    script(folder / "uname", f'[ "$1" ] && echo {machine} || echo Darwin')
    script(folder / "sw_vers", f"echo {release}")
    script(folder / "xcode-select", "")


@pytest.mark.parametrize(
    ("machine", "release", "given", "complaint"),
    [
        ("arm64", "26.0", "", ""),
        ("arm64", "15.4", "", ""),
        ("arm64", "15.10.1", "", ""),
        ("arm64", "15.3.2", "", "set METALOPS_SLANG_DIR"),
        ("arm64", "15.0", "/opt/homebrew", ""),
        ("arm64", "14.7", "/opt/homebrew", "macOS 15.4 or later"),
        ("x86_64", "26.1", "", "M1 or later"),
    ],
)
def test_make_says_what_a_mac_lacks(tmp_path, machine, release, given, complaint):
    pretend_mac(tmp_path, machine, release)
    finished = run("scripts/install-system-packages", "toolchain", first_on_path=tmp_path, METALOPS_SLANG_DIR=given)
    assert finished.returncode == bool(complaint) and complaint in finished.stderr


# A Python that says it has another version. Like the real one, its venv keeps an interpreter that is already there.
PYTHON = """
import os, runpy, shutil, sys
me, first, *rest = sys.argv[1:]
sys.version, sys.version_info, sys.argv = VERSION, (*map(int, VERSION.split(".")), 0), [first, *rest]
if first == "-c":
    exec(rest[0])
elif first == "-m" and not os.path.exists(rest[1] + "/bin"):
    os.mkdir(rest[1] + "/bin")
    open(rest[1] + "/pyvenv.cfg", "w")
    shutil.copy(me, rest[1] + "/bin/python")
    shutil.copy(os.path.dirname(me) + "/pip", rest[1] + "/bin")
elif first.startswith("scripts/"):
    runpy.run_path(first)
"""


@pytest.fixture
def make(tmp_path):
    """Runs `make build` on a Mac whose python3 is 3.15. Gives its errors, and each torch that .venv has been given."""
    tools, venv = tmp_path / "tools", tmp_path / "venv"
    pretend_mac(tools)
    script(tools / "pip", 'case "$*" in *setuptools*) echo "$4" >> "$0.log";; esac; exit ${PIP_STATUS:-0}')
    for name in ("3", "3.9", "3.10", "3.13", "3.14", "3.16"):
        code = f'VERSION = "{"3.15" if name == "3" else name}"{PYTHON}'
        script(tools / f"python{name}", f'exec "{sys.executable}" -S -c \'{code}\' "$0" "$@"')

    def build(*arguments, **variables):
        errors = run("make", "build", f"VENV={venv}", *arguments, first_on_path=tools, **variables).stderr
        log = venv / "bin/pip.log"
        return errors, [line[-8:-4] for line in log.read_text().split()] if log.exists() else []

    return build


@pytest.mark.parametrize(
    ("arguments", "complaint", "other_torch"),
    [
        ([], "Python 3.15 is too new: torch 2.13 needs 3.10 to 3.14", True),
        (["PYTHON=python3.16", "TORCH=2.16"], "Python 3.16 is too new: torch 2.16 needs 3.11 to 3.15", False),
        (["PYTHON=python3.10", "TORCH=torch==2.15.0"], "Python 3.10 is too old: torch 2.15 needs 3.11", True),
        (["PYTHON=python3.9"], "Python 3.9 is too old", False),
    ],
)
def test_a_python_without_wheels_is_named_before_pip_runs(make, arguments, complaint, other_torch):
    errors, installed = make(*arguments)
    assert complaint in errors and "make PYTHON=" in errors and ("make TORCH=" in errors) == other_torch
    assert installed == []


def test_another_python_starts_afresh_and_another_torch_does_not(make):
    assert make("PYTHON=python3.14", PIP_STATUS="1")[1] == ["2.13"]
    assert make() == ("", ["2.13", "2.13"])
    assert make("PYTHON=python3.13") == ("", ["2.13"])
    assert make() == make("PYTHON=python3.13") == ("", ["2.13"])
    assert make("TORCH=2.14") == ("", ["2.13", "2.14"])
    assert make("PYTHON=python3.16")[1] == ["2.13", "2.14"]
    assert make("PYTHON=python3.14") == ("", ["2.14"])


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """No slangpy is installed, and pip finds only what is in tmp_path."""
    monkeypatch.setattr(slang.importlib.metadata, "distributions", lambda name: [])
    monkeypatch.delenv("METALOPS_SLANG_DIR", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


def test_any_mac_gets_slang_from_the_wheel_for_macos_26(offline, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SystemExit, match=r"could not download slangpy.*METALOPS_SLANG_DIR"):
        slang.find(tmp_path / "cache")
    with zipfile.ZipFile(tmp_path / f"slangpy-{slang.SLANGPY}-cp312-cp312-macosx_26_0_arm64.whl", "w") as wheel:
        wheel.writestr("slangpy/libslang-compiler.0.dylib", "")
        wheel.writestr(f"slangpy-{slang.SLANGPY}.dist-info/WHEEL", "Wheel-Version: 1.0")
        wheel.writestr(f"slangpy-{slang.SLANGPY}.dist-info/METADATA", f"Name: slangpy\nVersion: {slang.SLANGPY}\n")
    assert _slang.library_in(slang.find(tmp_path / "cache")).name == "libslang-compiler.0.dylib"


@pytest.mark.parametrize(("lib", "include"), [("", "include"), ("lib", "include"), ("lib64", "include/slang")])
def test_the_variable_names_a_folder_or_a_prefix(offline, tmp_path, monkeypatch, lib, include):
    library = f"{lib}/libslang-compiler.so.0"
    for name in (library, f"{library}.dwarf", f"{include}/slang.h", "include/other.h"):
        path = Path(f"{tmp_path}/prefix/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    monkeypatch.setenv("METALOPS_SLANG_DIR", str(tmp_path / "prefix"))
    source = slang.find(tmp_path / "cache")
    slang.copy_headers(source, tmp_path / "headers")
    assert os.listdir(tmp_path / "headers") == ["slang.h"]
    assert _slang.library() == source / lib / "libslang-compiler.so.0"
    with pytest.raises(SystemExit, match="does not load: OSError"):
        slang.bundle(source, tmp_path / "bundled")
    with pytest.raises(SystemExit, match=r"no include/slang\.h"):
        slang.copy_headers(tmp_path, tmp_path / "headers")
    with pytest.raises(SystemExit, match="no libslang-compiler"):
        slang.bundle(tmp_path, tmp_path / "bundled")


@pytest.mark.skipif(sys.platform != "linux", reason="links as Linux does")
def test_a_library_that_needs_its_neighbours_is_loaded_from_its_prefix(offline, tmp_path, monkeypatch):
    lib = tmp_path / "prefix/lib"
    lib.mkdir(parents=True)
    link = ["c++", "-shared", "-x", "c++", os.devnull, f"-L{lib}", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-o"]
    subprocess.run([*link, lib / "libneighbour.so"], check=True)
    subprocess.run([*link, lib / "libslang-compiler.so", "-lneighbour"], check=True)
    with monkeypatch.context() as while_building:
        while_building.setenv("METALOPS_SLANG_DIR", str(lib.parent))
        slang.bundle(lib.parent, tmp_path / _slang.BUNDLED)
    monkeypatch.setattr(_slang, "__file__", str(tmp_path / "_slang.py"))
    assert _slang.library() == lib / "libslang-compiler.so"
    shutil.rmtree(lib)
    with pytest.raises(ImportError, match=f"no libslang-compiler in {lib.parent}"):
        _slang.library()
