"""Gets the Slang compiler's headers and library, from METALOPS_SLANG_DIR or from slangpy's wheel.

That wheel is unpacked, not installed: pip would refuse it on macOS 15, and on a Python that is newer than it.
"""

import importlib.metadata
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from .. import _slang
from . import wheels

SLANGPY = "0.43.1"
MACOS_WHEEL = "macosx_26_0_arm64"
# The library is marked for macOS 26. The newest thing that it imports is libc++'s `bad_function_call`, of this release.
OLDEST_MACOS = "15.4"


def fetch(tag: str, cache: Path) -> Path:
    needed = ("slangpy/libslang-compiler*", "slangpy/include/slang*.h")
    return wheels.unpack(f"slangpy=={SLANGPY}", needed, cache / f"slangpy-{SLANGPY}-{tag}", tag) / "slangpy"


def find(cache: Path) -> Path:
    """The folder to build from. An installed slangpy of our version saves the download."""
    if given := _slang.given():
        return given
    for installed in importlib.metadata.distributions(name="slangpy"):
        if installed.version == SLANGPY:
            return Path(str(installed.locate_file("slangpy")))
    try:
        return fetch(MACOS_WHEEL if sys.platform == "darwin" else f"manylinux_2_34_{platform.machine()}", cache)
    except subprocess.CalledProcessError:
        raise SystemExit(
            f"error: pip could not download slangpy {SLANGPY}, which holds the Slang compiler. "
            "Set METALOPS_SLANG_DIR to where another copy of Slang is installed."
        ) from None


def copy_headers(source: Path, folder: Path) -> None:
    """Slang's alone: a prefix such as /usr/local may hold headers that would hide our others."""
    header = next((path for name in ("include", "include/slang") if (path := source / name / "slang.h").exists()), None)
    if not header:
        raise SystemExit(f"error: there is no include/slang.h in {source}; check METALOPS_SLANG_DIR")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in header.parent.glob("slang*.h"):
        shutil.copy2(path, folder)


def mark_for_oldest_macos(library: Path) -> None:
    """Or the wheel that bundles it would be tagged for macOS 26. The change voids its signature."""
    version = ["-set-build-version", "macos", OLDEST_MACOS, OLDEST_MACOS, "-replace"]
    for command in (["vtool", *version, "-output", str(library)], ["codesign", "--force", "--sign", "-"]):
        finished = subprocess.run([*command, library], capture_output=True, text=True)  # both warn when all is well
        if finished.returncode:
            raise SystemExit(f"error: {command[0]} failed on {library}: {finished.stderr}")


def _load_error(library: Path) -> str:
    command = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", str(library)]
    finished = subprocess.run(command, capture_output=True, text=True)
    return finished.stderr.strip().rpartition("\n")[2] or "it crashed" if finished.returncode else ""


def bundle(source: Path, folder: Path) -> None:
    try:
        library = _slang.library_in(source)
    except ImportError as error:
        raise SystemExit(f"error: {error}") from None
    shutil.rmtree(folder, ignore_errors=True)  # not overwritten: a running program may have it mapped
    folder.mkdir(parents=True)
    copy = Path(shutil.copy2(library, folder))
    if not _slang.given():
        if sys.platform == "darwin":
            mark_for_oldest_macos(copy)
    elif _load_error(copy):
        copy.unlink()
        if reason := _load_error(library):
            raise SystemExit(f"error: the Slang compiler in METALOPS_SLANG_DIR does not load: {reason}")
        (folder / _slang.PREFIX).write_text(str(source))
