"""Imports, as `torch_metalops._C`, the extension that was built for the installed release of torch."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from . import _torch_version


def load() -> ModuleType:
    release = _torch_version.release(_torch_version.installed())
    path = Path(__file__).with_name(_torch_version.extension_name(release))
    if not path.exists():
        raise ImportError(f"torch-metalops has not been built for torch {release}. Run `make build` in its clone.")
    importlib.import_module("torch")  # loads the libraries that the extension links to
    spec = importlib.util.spec_from_file_location(f"{__package__}._C", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
