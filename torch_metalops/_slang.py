"""Finds the Slang compiler. The build takes it from slangpy, without importing that, and bundles its library."""

import importlib.util
import os
from pathlib import Path

# The library's folder, within the package. Slang also looks there for its optimiser, which we turn off: the code
# that it emits is the same without.
BUNDLED = "_bundled"


def _given() -> Path | None:
    given = os.environ.get("METALOPS_SLANG_DIR")
    return Path(given).resolve() if given else None


def directory() -> Path:
    """The folder that the build takes `libslang-compiler*` and `include/slang.h` from."""
    if given := _given():
        return given
    package = importlib.util.find_spec("slangpy")
    if not package or not package.origin:
        raise ImportError(
            "building torch_metalops needs the Slang compiler: install slangpy, or set METALOPS_SLANG_DIR"
        )
    return Path(package.origin).parent


def library_in(folder: Path) -> Path:
    found = max(folder.glob("libslang-compiler*"), key=lambda path: len(path.name), default=None)
    if not found:
        raise ImportError(f"torch_metalops found no libslang-compiler in {folder}: build it, or set METALOPS_SLANG_DIR")
    return found


def library() -> Path:
    """The one that is loaded."""
    return library_in(_given() or Path(__file__).with_name(BUNDLED))
