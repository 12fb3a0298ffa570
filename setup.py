"""Builds the extension against the torch that is installed. The metadata is in pyproject.toml."""

import importlib
import sys
import types
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
REQUIRES = ["jsonschema", "numpy", "packaging", "platformdirs", "pyyaml", "slangpy==0.43.1", "tabulate", "wrapt"]

# The package's __init__ needs the extension, so its modules are imported without running it.
package = sys.modules["torch_metalops"] = types.ModuleType("torch_metalops")
package.__path__ = [str(ROOT / "torch_metalops")]
torch_version = importlib.import_module("torch_metalops._torch_version")


class BuildWithNinja(build_ext):
    def build_extension(self, ext: Extension) -> None:
        from torch_metalops._build.extension import build_extension
        from torch_metalops._manifest import ManifestError

        folder = f"{sys.implementation.cache_tag}-torch-{torch_version.installed()}"
        try:
            build_extension(ROOT, ROOT / "build" / folder, Path(self.get_ext_fullpath(ext.name)))
        except ManifestError as error:
            raise SystemExit(f"error: {error}") from None

    def get_ext_filename(self, fullname: str) -> str:
        name = torch_version.extension_name(torch_version.release(torch_version.installed()))
        return str(Path(*fullname.split(".")).with_name(name))


setup(
    install_requires=[*REQUIRES, f"torch=={torch_version.installed().public}"],
    ext_modules=[Extension("torch_metalops._C", sources=[])],
    cmdclass={"build_ext": BuildWithNinja},
)
