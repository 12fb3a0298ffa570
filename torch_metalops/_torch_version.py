"""Which release of torch is installed, and the extension that was built for it. Does not import torch."""

import functools
import importlib.machinery
import importlib.metadata

from packaging.version import Version


@functools.cache
def installed() -> Version:
    return Version(importlib.metadata.version("torch"))


def release(version: Version) -> str:
    """What one extension serves: "2.14" stands for 2.14.0, 2.14.1 and so on, but a pre-release only for itself."""
    return version.public if version.is_prerelease else f"{version.major}.{version.minor}"


def extension_name(release: str) -> str:
    """Its file, in the package's folder."""
    return f"_C.torch-{release}{importlib.machinery.EXTENSION_SUFFIXES[0]}"
