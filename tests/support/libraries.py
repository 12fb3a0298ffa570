"""Other libraries' ops, for tests that must run where those libraries are not installed."""

import functools

import torch

from torch_metalops import _manifest
from torch_metalops._cli.selftest.samples import _imports

_definitions = []


@functools.cache
def _define(library):
    _definitions.append(torch.library.Library(library, "FRAGMENT"))
    for entry in _manifest.load():
        if entry.library == library:
            _definitions[-1].define(entry.op.rpartition("::")[2] + entry.schema)


def library_op(name):
    """The library's own op if it imports, or else one with the manifest's schema and only the device's kernel."""
    library, _, op = name.partition("::")
    if not _imports(library):
        _define(library)
    return getattr(getattr(torch.ops, library), op)
