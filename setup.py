"""Builds the extension against the torch that is installed. The metadata is in pyproject.toml.

`make wheel` names releases in _METALOPS_TORCHES instead, and each is fetched and built against in turn.
"""

import importlib
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
REQUIRES = ["jsonschema", "numpy", "packaging", "platformdirs", "pyyaml", "tabulate", "wrapt"]
TORCHES = os.environ.get("_METALOPS_TORCHES", "").split()

# The package's __init__ needs the extension, so its modules are imported without running it.
package = sys.modules["torch_metalops"] = types.ModuleType("torch_metalops")
package.__path__ = [str(ROOT / "torch_metalops")]
torch_version = importlib.import_module("torch_metalops._torch_version")
torch_wheels = importlib.import_module("torch_metalops._build.torch_wheels")

if not TORCHES and (obstacle := torch_version.obstacle()):
    raise SystemExit(f"error: {obstacle}")
try:
    VERSIONS = torch_wheels.choose(TORCHES) if TORCHES else [torch_version.installed()]
except ValueError as error:
    raise SystemExit(f"error: {error}") from None


class BuildWithNinja(build_ext):
    def run(self) -> None:
        from torch_metalops import _slang
        from torch_metalops._build import slang

        folder = Path(ROOT if self.inplace else self.build_lib, "torch_metalops")
        if not self.inplace:
            for earlier in folder.glob("_C.*.so"):
                earlier.unlink()
        slang.bundle(slang.find(ROOT / "build/slang"), folder / _slang.BUNDLED)
        if not TORCHES:
            return super().run()
        for version in VERSIONS:
            print(f"Building for torch {version}", flush=True)
            staging = ROOT / "build/staging"
            command = [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", str(staging)]
            alone = {"PYTHONPATH": str(torch_wheels.fetch(version, ROOT / "build/torch")), "_METALOPS_TORCHES": ""}
            subprocess.run(command, check=True, cwd=ROOT, env=os.environ | alone)
            shutil.copytree(staging, self.build_lib, dirs_exist_ok=True)

    def build_extension(self, ext: Extension) -> None:
        from torch_metalops._build.extension import build_extension
        from torch_metalops._manifest import ManifestError

        folder = f"{sys.implementation.cache_tag}-torch-{torch_version.installed()}"
        try:
            build_extension(ROOT, ROOT / "build" / folder, Path(self.get_ext_fullpath(ext.name)))
        except ManifestError as error:
            raise SystemExit(f"error: {error}") from None

    def get_ext_filename(self, fullname: str) -> str:
        name = torch_version.extension_name(torch_version.release(VERSIONS[0]))
        return str(Path(*fullname.split(".")).with_name(name))


setup(
    install_requires=[*REQUIRES, torch_version.requirement(VERSIONS)],
    ext_modules=[Extension("torch_metalops._C", sources=[])],
    cmdclass={"build_ext": BuildWithNinja},
)
