"""Builds the extension against the torch that is installed. The metadata is in pyproject.toml."""

import importlib.metadata
import sys
import types
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
REQUIRES = ["jsonschema", "numpy", "platformdirs", "pyyaml", "slangpy==0.43.1", "tabulate", "wrapt"]

# The package's __init__ needs the extension, so its modules are imported without running it.
package = sys.modules["torch_metalops"] = types.ModuleType("torch_metalops")
package.__path__ = [str(ROOT / "torch_metalops")]
torch_version = importlib.import_module("torch_metalops._torch_version")


class BuildWithNinja(build_ext):
    def build_extension(self, ext: Extension) -> None:
        from torch_metalops._build.extension import build_extension
        from torch_metalops._manifest import ManifestError

        folder = f"{sys.implementation.cache_tag}-torch-{importlib.metadata.version('torch')}"
        try:
            build_extension(ROOT, ROOT / "build" / folder, Path(self.get_ext_fullpath(ext.name)))
        except ManifestError as error:
            raise SystemExit(f"error: {error}") from None

    def run(self) -> None:
        super().run()
        extension = Path(self.get_ext_fullpath("torch_metalops._C"))
        extension.with_name(torch_version.RECORD).write_text(torch_version.installed())


setup(
    install_requires=[*REQUIRES, f"torch=={torch_version.installed()}"],
    ext_modules=[Extension("torch_metalops._C", sources=[])],
    cmdclass={"build_ext": BuildWithNinja},
)
