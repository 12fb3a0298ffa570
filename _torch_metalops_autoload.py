"""What `import torch` calls. It stands outside the package, since importing that would register the device."""

import importlib
import os


def _autoload() -> None:
    given = os.environ.get("METALOPS_AUTOLOAD", "").strip()
    if given not in ("", "0", "1"):
        raise ValueError(f"METALOPS_AUTOLOAD={given!r} is not valid; use one of: 0, 1")
    if given == "1":
        importlib.import_module("torch_metalops")
