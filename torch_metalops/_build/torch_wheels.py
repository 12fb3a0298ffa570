"""Fetches what building against a release of torch needs, so that none has to be installed."""

import sys
from pathlib import Path

from packaging.version import InvalidVersion, Version

from .. import _torch_version
from . import wheels

LIBRARIES = ("c10", "torch_cpu", "torch_python")
NEEDED = ("torchgen/*", "torch/include/*", "*.dist-info/METADATA", *(f"torch/lib/lib{name}.*" for name in LIBRARIES))


def choose(names: list[str]) -> list[Version]:
    """The versions for names such as "2.14.0" or "2.14", or for "all". Raises ValueError if one can't be had."""
    available = {_torch_version.release(version): version for version in _torch_version.supported_here()}
    if names == ["all"]:
        return list(available.values())
    chosen: dict[str, Version] = {}
    for name in names:
        try:
            version = available.get(name) or Version(name.partition("+")[0])
        except InvalidVersion:
            version = None
        if not version or (release := _torch_version.release(version)) not in available:
            raise ValueError(f"torch {name!r} is not supported with this Python; use: {' '.join(available)}")
        if chosen.setdefault(release, version) != version:
            raise ValueError(f"torch {chosen[release]} and {version} share one extension; name only one of them")
    return list(chosen.values())


def fetch(version: Version, cache: Path) -> Path:
    """A folder which, first on Python's path, makes the build take that version as the installed one."""
    return wheels.unpack(f"torch=={version}", NEEDED, cache / f"{sys.implementation.cache_tag}-{version}")
