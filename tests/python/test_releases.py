"""The supported releases of torch: choosing among them, fetching one, and what a user of any other is told."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from packaging.version import Version

from support import ROOT, run_python
from torch_metalops import _torch_version
from torch_metalops._build import torch_wheels

SUPPORTED = _torch_version.supported()
OLDEST, NEWEST = map(_torch_version.release, (SUPPORTED[0], SUPPORTED[-1]))
RANGE = _torch_version.requirement(SUPPORTED)


def test_what_repeats_the_list_agrees_with_it():
    names = {path.name for path in (ROOT / "requirements").iterdir()}
    assert names == {f"torch-{_torch_version.release(version)}.txt" for version in SUPPORTED}
    project = (ROOT / "pyproject.toml").read_text()
    assert f'"{RANGE}"' in project and 'requires-python = ">={}.{}"'.format(*_torch_version.OLDEST_PYTHON) in project
    assert all(f"{OLDEST} to {NEWEST}" in (ROOT / page).read_text() for page in ("README.md", "docs/install.md"))


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ("2.13.0+cpu", "torch>=2.13,<2.14"),
        ("2.12.1 2.11.0", "torch>=2.11,<2.13"),
        ("2.13.0 2.16.0", "torch>=2.13,<2.17,!=2.14.*,!=2.15.*"),
        ("2.16.0a0+git1", "torch==2.16.0a0"),
    ],
)
def test_a_package_requires_the_releases_that_it_has(versions, expected):
    assert _torch_version.requirement(map(Version, versions.split())) == expected


def test_choosing_releases_for_a_wheel():
    assert torch_wheels.choose(["2.13", "2.14.0+cu130", "2.13.0"]) == [Version("2.13.0"), Version("2.14.0")]
    assert torch_wheels.choose(["all"]) == _torch_version.supported_here()
    assert _torch_version.supported("3.10")[-1] == Version("2.14.1")
    for name in ("2.9.0", "latest", "2.13.0; true"):
        with pytest.raises(ValueError, match=rf"is not supported with this Python; use: {OLDEST} "):
            torch_wheels.choose([name])
    with pytest.raises(ValueError, match="share one extension"):
        torch_wheels.choose(["2.14.0", "2.14.1"])


def test_fetching_keeps_only_what_a_build_needs_and_happens_once(tmp_path, monkeypatch):
    needed = ["torch/include/a/b.h", "torch/lib/libc10.so", "torchgen/gen.py"]
    with zipfile.ZipFile(wheel := tmp_path / "torch-2.13.9-py3-none-any.whl", "w") as archive:
        for name in [*needed, "torch/lib/libc10_cuda.so", "torch/__init__.py"]:
            archive.writestr(name, "")
        archive.writestr("torch-2.13.9.dist-info/WHEEL", "Wheel-Version: 1.0")
        archive.writestr("torch-2.13.9.dist-info/METADATA", "Name: torch\nVersion: 2.13.9\nRequires-Dist: cuda")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    folder = torch_wheels.fetch(Version("2.13.9"), tmp_path / "cache")
    kept = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert kept == {*needed, "torch-2.13.9.dist-info/METADATA"}
    wheel.unlink()
    assert torch_wheels.fetch(Version("2.13.9"), tmp_path / "cache") == folder


def pretend_torch(folder, version):
    (folder / f"torch-{version}.dist-info").mkdir()
    (folder / f"torch-{version}.dist-info/METADATA").write_text(f"Name: torch\nVersion: {version}\n")
    return folder


@pytest.mark.parametrize("arguments", [["-c", "import torch_metalops"], [ROOT / "setup.py", "build_ext"]])
@pytest.mark.parametrize("version", ["2.10.0+cu128", "3.0.0"])
def test_an_unsupported_torch_stops_the_import_and_the_build(tmp_path, arguments, version):
    finished = run_python(*arguments, PYTHONPATH=f"{pretend_torch(tmp_path, version)}{os.pathsep}{ROOT}")
    message = f"torch {version} is installed. torch-metalops supports torch {OLDEST} to {NEWEST}"
    assert finished.returncode == 1 and finished.stderr.count(message) == 1
    assert finished.stderr.endswith(f"pip install '{RANGE}'\n")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("version_info", (3, 9, 2), "This is Python 3.9.*-m venv"), ("platform", "win32", "This is Windows")],
)
def test_an_unsupported_python_or_system(monkeypatch, name, value, message):
    with monkeypatch.context() as patch:
        patch.setattr(sys, name, value)
        obstacle = _torch_version.obstacle()
    assert re.match(message, obstacle, re.DOTALL) and f"torch {OLDEST} to {NEWEST}" in obstacle


@pytest.mark.parametrize(
    ("version", "ending"),
    [
        ("2.12.0", "_C.torch-2.12."),
        ("2.14.3+cu130", "_C.torch-2.14."),
        ("2.13.0", "(2.12, 2.14):\n  pip install 'torch>=2.12,<2.15,!=2.13.*'"),
    ],
)
def test_the_import_picks_the_installed_releases_extension_or_lists_those_that_there_are(tmp_path, version, ending):
    """The extensions are empty files, so the loader's error names the one that was picked."""
    ignored = shutil.ignore_patterns("*.so", "_bundled", "_shaders", "_yaml")
    package = shutil.copytree(ROOT / "torch_metalops", tmp_path / "torch_metalops", ignore=ignored)
    for release in ("2.12", "2.14"):
        (package / _torch_version.extension_name(release)).touch()
    (pretend_torch(tmp_path, version) / "torch.py").touch()
    finished = subprocess.run([sys.executable, "-c", "import torch_metalops"], cwd=tmp_path, capture_output=True)
    assert ending in finished.stderr.decode().partition("\nImportError: ")[2]


@pytest.mark.parametrize(
    ("given", "for_pip"),
    [
        ("2.16", "--requirement=requirements/torch-2.16.txt"),
        ("2.14.0", "torch==2.14.0"),
        ("torch==2.13.0", "torch==2.13.0"),
    ],
)
def test_make_installs_again_just_when_torch_changes(tmp_path, given, for_pip):
    """With stand-ins for Python and pip, which only log their arguments."""
    for name in ("python", "pip"):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text('#!/bin/sh\necho "$@" >> "$0.log"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "TORCH")}
    for variables in ([], [f"TORCH={given}"], [f"TORCH={given}"], []):
        command = ["make", "build", f"VENV={tmp_path}", f"PYTHON={tmp_path}/bin/python", *variables]
        subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
    installed = re.findall(r"(\S+) setuptools", (tmp_path / "bin/pip.log").read_text())
    assert installed == ["--requirement=requirements/torch-2.13.txt", for_pip]


def test_the_import_is_silent_and_loads_nothing_slow():
    slow = "{'jsonschema', 'yaml', 'sympy', 'torchgen.gen', 'torch._dynamo', 'torch._inductor'}"
    code = (
        f"import sys, torch; slow = {slow} - set(sys.modules); import torch_metalops; print(*slow & set(sys.modules))"
    )
    finished = run_python("-c", code)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "\n", "")
