"""The environment variables, read once at import."""

import os
import sys
from pathlib import Path

import platformdirs


def _choice(variable: str, default: str, *others: str) -> str:
    given = os.environ.get(variable, "").strip()
    valid = sorted({default, *others})
    if given and given.lower() not in valid:
        raise ValueError(f"{variable}={given!r} is not valid; use one of: {', '.join(valid)}")
    return given.lower() or default


BACKEND = _choice("METALOPS_BACKEND", "metal" if sys.platform == "darwin" else "vulkan", "metal", "vulkan")
FALLBACK = _choice("METALOPS_FALLBACK", "warn", "error", "allow")
PATCHES = _choice("METALOPS_PATCHES", "on", "off") == "on"
AS_CUDA = _choice("METALOPS_AS_CUDA", "0", "1") == "1"
CACHE_DIR = (
    Path(os.environ.get("METALOPS_CACHE_DIR") or platformdirs.user_cache_path("torch-metalops")).expanduser().resolve()
)
SHADER_DIR = (Path(__file__).parent / "_shaders").resolve()
