"""Imports, as `torch_metalops._C`, the extension that was built for the installed release of torch."""

import importlib.metadata
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from packaging.version import Version

from . import _torch_version

_FOLDER = Path(__file__).parent


def _refusal() -> ImportError:
    if obstacle := _torch_version.obstacle():
        return ImportError(obstacle)
    before, after = _torch_version.extension_name("*").split("*")
    built = sorted(Version(path.name[len(before) : -len(after)]) for path in _FOLDER.glob(f"{before}*{after}"))
    torch = _torch_version.installed()
    here = "torch {} on Python {}.{}".format(torch, *sys.version_info)
    # pip cannot fetch a pre-release to build against.
    source = "--no-build-isolation --no-cache-dir ." if torch.is_prerelease else "dist/*.whl"
    lines = [
        f"{_torch_version.what_is_supported()} This copy has no extension for {here}.",
        "To get one, run this in a clone of it (or `make build`, for the clone's own .venv):",
        *([] if torch.is_prerelease else [f"  make wheel TORCHES={torch.public}"]),
        f"  pip install --no-deps --force-reinstall {source}",
    ]
    if built:
        lines += [f"Or use a release that it has ({', '.join(map(str, built))}):"]
        lines += [f"  pip install '{_torch_version.requirement(built)}'"]
    return ImportError("\n".join(lines))


def load() -> ModuleType:
    try:
        path = _FOLDER / _torch_version.extension_name(_torch_version.release(_torch_version.installed()))
    except importlib.metadata.PackageNotFoundError:
        raise _refusal() from None
    if not path.exists():
        raise _refusal()
    importlib.import_module("torch")  # loads the libraries that the extension links to
    spec = importlib.util.spec_from_file_location(f"{__package__}._C", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
