"""Every change that we make to PyTorch or to another library. docs/upstream.md lists them.

Each module here whose name has no leading underscore is one patch. It is found by being here, and the first line of
its docstring is what `python -m torch_metalops info` says of it.
"""

import functools
import importlib
import pkgutil

from ._mechanism import Patch


@functools.cache
def find() -> dict[str, Patch]:
    """By name."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    modules = [importlib.import_module(f".{name}", __name__) for name in names]
    return {patch.name: patch for module in modules for patch in vars(module).values() if isinstance(patch, Patch)}


def install() -> None:
    for patch in find().values():
        patch.install()
