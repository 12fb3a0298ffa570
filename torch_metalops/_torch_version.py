"""The releases of torch: which is installed, which are supported, and the extension for each. Does not import torch."""

import functools
import importlib.machinery
import importlib.metadata
import sys
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

OLDEST_PYTHON = (3, 10)
# A file for each supported release, with the version that we build against.
_REQUIREMENTS = Path(__file__).with_name("_requirements")


@functools.cache
def installed() -> Version:
    return Version(importlib.metadata.version("torch"))


def release(version: Version) -> str:
    """What one extension serves: "2.14" stands for 2.14.0, 2.14.1 and so on, but a pre-release only for itself."""
    return version.public if version.is_prerelease else f"{version.major}.{version.minor}"


def extension_name(release: str) -> str:
    """Its file, in the package's folder."""
    return f"_C.torch-{release}{importlib.machinery.EXTENSION_SUFFIXES[0]}"


def supported(python: str = "") -> list[Version]:
    """The version that we build against for each release, oldest first. With `python`, those that exist for it."""
    from packaging.requirements import Requirement  # slow to import, and a working installation never asks

    lines = [Requirement(file.read_text().strip()) for file in _REQUIREMENTS.glob("torch-*.txt")]
    lines = [line for line in lines if not (python and line.marker) or line.marker.evaluate({"python_version": python})]
    return sorted(Version(pin.version) for line in lines for pin in line.specifier)


def supported_here() -> list[Version]:
    return supported("{}.{}".format(*sys.version_info))


def is_supported(version: Version) -> bool:
    return version.release[:2] in [each.release[:2] for each in supported()]


def what_is_supported() -> str:
    oldest, *_, newest = map(release, supported())
    python = "{}.{}".format(*OLDEST_PYTHON)
    return f"torch-metalops supports torch {oldest} to {newest}, with Python {python} or later, on Linux and macOS."


def requirement(versions: Iterable[Version]) -> str:
    """What a package requires that has an extension for each of these."""
    ordered = sorted(versions)
    oldest, newest = ordered[0], ordered[-1]
    if len(ordered) == 1 and newest.is_prerelease:
        return f"torch=={newest.public}"
    gaps = sorted(set(range(oldest.minor, newest.minor)) - {version.minor for version in ordered})
    clauses = [f">={oldest.major}.{oldest.minor}", f"<{newest.major}.{newest.minor + 1}"]
    return "torch" + ",".join(clauses + [f"!={newest.major}.{minor}.*" for minor in gaps])


def obstacle() -> str:
    """Why no extension can be built for this Python and its torch, and what helps. Empty if one can."""
    if sys.platform == "win32":
        return f"This is Windows. {what_is_supported()}"
    if sys.version_info < OLDEST_PYTHON:
        found = "This is Python {}.{}.".format(*sys.version_info)
        return f"{found} {what_is_supported()} Make an environment with a newer one:\n  python3.13 -m venv .venv"
    try:
        if is_supported(installed()):
            return ""
        found = f"torch {installed()} is installed."
    except importlib.metadata.PackageNotFoundError:
        found = "torch is not installed."
    return f"{found} {what_is_supported()} To get one of those:\n  pip install '{requirement(supported())}'"
