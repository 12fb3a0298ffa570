"""Finds the Slang compiler's library, which the build bundles."""

import os
from pathlib import Path

# The library's folder, within the package. Slang also looks there for its optimiser, which we turn off: the code
# that it emits is the same without.
BUNDLED = "_bundled"
# In its place, this file names the prefix of a library that loads only from there, beside those that it needs.
PREFIX = "prefix.txt"


def given() -> Path | None:
    folder = os.environ.get("METALOPS_SLANG_DIR")
    return Path(folder).resolve() if folder else None


def library_in(folder: Path) -> Path:
    """`folder` holds it, or is a prefix."""
    found = [path for part in ("", "lib", "lib64") for path in (folder / part).glob("libslang-compiler*")]
    found = [path for path in found if path.suffix not in (".a", ".debug", ".dSYM", ".dwarf")]
    if not found:
        raise ImportError(f"torch_metalops found no libslang-compiler in {folder}: build it, or set METALOPS_SLANG_DIR")
    return max(found, key=lambda path: len(path.name))


def library() -> Path:
    """The one that is loaded."""
    bundled = Path(__file__).with_name(BUNDLED)
    return library_in(given() or (Path((bundled / PREFIX).read_text()) if (bundled / PREFIX).exists() else bundled))
