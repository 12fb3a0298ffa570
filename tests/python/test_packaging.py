"""Installs the package in each way that users do, and runs it outside the checkout.

The builds use this environment's torch, as users are told to, so ccache has their objects already.
"""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from support import ROOT
from torch_metalops import _slang, _torch_version
from torch_metalops._build import slang

TORCH = _torch_version.installed()


def run(*command, cwd, check=True, **environment):
    finished = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert not check or finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def install(what, site, **environment):
    options = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, what, cwd=site.parent, **environment)
    return site


def python_with(site, *arguments, **options):
    return run(sys.executable, *arguments, cwd=site.parent, PYTHONPATH=str(site), **options)


def assert_runs_the_vocoder(site):
    """With no compiler on the path, an empty kernel cache, and no library but the package's own."""
    examples = shutil.copytree(ROOT / "examples", site.parent / "examples")
    alone = {"PATH": "", "METALOPS_CACHE_DIR": str(site.parent / "cache"), "METALOPS_SLANG_DIR": ""}
    traced = {"LD_DEBUG": "files", "DYLD_PRINT_LIBRARIES": "1"}
    shown = python_with(site, examples / "vocoder.py", "--iterations", "1", **alone, **traced)
    assert "fallbacks       none" in shown.stdout
    assert f"{site}/torch_metalops/_C." in shown.stderr and f"{site}/torch_metalops/_bundled/libslang" in shown.stderr
    assert "slangpy" not in shown.stderr
    assert (site / "torch_metalops/_yaml/schema.json").exists()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, as one commit."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message=Test", cwd=folder)
    return folder


def build(kind, repository, folder, **environment):
    options = ["--no-isolation", "--skip-dependency-check", kind, "-o", folder]
    run(sys.executable, "-m", "build", *options, cwd=repository, **environment)
    return next(folder.iterdir())


def test_from_git_with_no_network_and_slang_in_a_prefix(repository, tmp_path):
    source, prefix = slang.find(ROOT / "build/slang"), tmp_path / "prefix"
    slang.copy_headers(source, prefix / "include")
    (prefix / "lib").mkdir()
    shutil.copy(_slang.library(), prefix / "lib")
    site = install(f"git+file://{repository}", tmp_path / "site", METALOPS_SLANG_DIR=str(prefix), PIP_NO_INDEX="1")
    shutil.rmtree(prefix)
    assert_runs_the_vocoder(site)


def test_from_an_sdist(repository, tmp_path):
    assert_runs_the_vocoder(install(build("--sdist", repository, tmp_path / "dist"), tmp_path / "site"))


def test_from_a_wheel_which_is_small_and_loads_only_when_asked(repository, tmp_path):
    """As `make wheel` builds it, with this environment's torch in the place of one that was fetched."""
    fetched = repository / f"build/torch/{sys.implementation.cache_tag}-{TORCH.public}"
    fetched.parent.mkdir(parents=True)
    fetched.symlink_to(importlib.metadata.distribution("torch").locate_file(""))
    wheel = build("--wheel", repository, tmp_path / "dist", _METALOPS_TORCHES=TORCH.public)
    with zipfile.ZipFile(wheel) as archive:
        (extension,) = (file for file in archive.infolist() if file.filename.startswith("torch_metalops/_C.torch-"))
        assert any(name.endswith("licenses/Slang.txt") for name in archive.namelist())
    assert wheel.stat().st_size + (len(_torch_version.supported()) - 1) * extension.compress_size < 40e6

    site = install(wheel, tmp_path / "site")
    assert_runs_the_vocoder(site)
    (package,) = importlib.metadata.distributions(path=[str(site)])
    required = {each.name: each.specifier for each in map(Requirement, package.requires)}
    assert "slangpy" not in required
    assert list(required["torch"].filter(f"2.{TORCH.minor + step}.7" for step in (-1, 0, 1))) == [f"2.{TORCH.minor}.7"]
    assert python_with(site, "-c", "import torch_metalops").stderr == ""

    loaded = ["-c", "import torch; print(hasattr(torch, 'metalops'))"]
    assert python_with(site, *loaded).stdout == "False\n"
    assert python_with(site, *loaded, METALOPS_AUTOLOAD="1").stdout == "True\n"
    assert python_with(site, "-c", "import torch_metalops, torch; torch.metalops", METALOPS_AUTOLOAD="1")
    assert "use one of: 0, 1" in python_with(site, *loaded, METALOPS_AUTOLOAD="yes", check=False).stderr
