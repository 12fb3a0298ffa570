"""Finds the Slang compiler's library and header, without importing slangpy."""

import importlib.util
import os
from pathlib import Path


def directory() -> Path:
    """The folder that holds `libslang-compiler*` and `include/slang.h`."""
    if given := os.environ.get("METALOPS_SLANG_DIR"):
        return Path(given).resolve()
    package = importlib.util.find_spec("slangpy")
    if not package or not package.origin:
        raise ImportError("torch_metalops needs the Slang compiler: install slangpy, or set METALOPS_SLANG_DIR")
    return Path(package.origin).parent


def library() -> Path:
    found = max(directory().glob("libslang-compiler*"), key=lambda path: len(path.name), default=None)
    if not found:
        raise ImportError(f"torch_metalops found no libslang-compiler in {directory()}")
    return found
