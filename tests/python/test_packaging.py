"""Installs the package in each way that users do, and runs it outside the checkout.

The builds use this environment's torch, as users are told to, so ccache has their objects already.
"""

import importlib.metadata
import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

TORCH = importlib.metadata.version("torch").partition("+")[0]


def run(*command, cwd, check=True, **environment):
    finished = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert not check or finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def install(what, site):
    options = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, what, cwd=site.parent)
    return site


def python_with(site, *arguments, **options):
    return run(sys.executable, *arguments, cwd=site.parent, PYTHONPATH=str(site), **options)


def assert_runs_the_vocoder(site):
    examples = shutil.copytree(ROOT / "examples", site.parent / "examples")
    shown = python_with(site, "-v", examples / "vocoder.py", "--iterations", "1")
    assert "fallbacks       none" in shown.stdout
    assert f"{site}/torch_metalops/_C." in shown.stderr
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


def build(kind, repository, folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check", kind, "-o", folder, cwd=repository)
    return next(folder.iterdir())


def test_from_git(repository, tmp_path):
    assert_runs_the_vocoder(install(f"git+file://{repository}", tmp_path / "site"))


def test_from_an_sdist(repository, tmp_path):
    assert_runs_the_vocoder(install(build("--sdist", repository, tmp_path / "dist"), tmp_path / "site"))


def test_from_a_wheel_which_pins_torch_and_loads_only_when_asked(repository, tmp_path):
    site = install(build("--wheel", repository, tmp_path / "dist"), tmp_path / "site")
    assert_runs_the_vocoder(site)
    (package,) = importlib.metadata.distributions(path=[str(site)])
    assert f"torch=={TORCH}" in package.requires

    loaded = ["-c", "import torch; print(hasattr(torch, 'metalops'))"]
    assert python_with(site, *loaded).stdout == "False\n"
    assert python_with(site, *loaded, METALOPS_AUTOLOAD="1").stdout == "True\n"
    assert python_with(site, "-c", "import torch_metalops, torch; torch.metalops", METALOPS_AUTOLOAD="1")
    assert "use one of: 0, 1" in python_with(site, *loaded, METALOPS_AUTOLOAD="yes", check=False).stderr

    next(site.glob("torch_metalops/_C.*.so")).unlink()
    refusal = python_with(site, "-c", "import torch_metalops", check=False).stderr
    assert "has not been built for torch" in refusal
