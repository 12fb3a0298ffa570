"""What `import torch` and `import bitsandbytes` call. Importing the package itself would register the device."""

import importlib
import os
import sys


def _autoload() -> None:
    given = os.environ.get("METALOPS_AUTOLOAD", "").strip()
    if given not in ("", "0", "1"):
        raise ValueError(f"METALOPS_AUTOLOAD={given!r} is not valid; use one of: 0, 1")
    if given == "1" or os.environ.get("METALOPS_AS_CUDA", "").strip() not in ("", "0"):  # the package checks its value
        importlib.import_module("torch_metalops")


def _register_with_bitsandbytes() -> None:
    """If the package is imported only later, it registers then."""
    if "torch_metalops" in sys.modules:
        importlib.import_module("torch_metalops._bitsandbytes").register()
