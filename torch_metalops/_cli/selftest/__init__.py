"""`python -m torch_metalops selftest`: the manifest's ops on this machine's GPU, against the CPU."""

import faulthandler
import itertools
import sys
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import torch

from ... import _manifest
from ..._api import device as _device
from ..._manifest import schemas
from .. import info
from . import samples
from .closeness import assert_same

_NEED_FLOAT64 = (torch.float64, torch.complex128)

# Released names of manifest files that are gone, by the file or op that each became.
_FORMER_FILES = {
    "gamma_poisson": "rejection",
    "index": "subscript",
    **dict.fromkeys(("multinomial", "randperm.generator_out", "repeat_interleave"), "choice"),
}


def _dtypes(op: schemas.Op, every: bool) -> list[torch.dtype]:
    dtypes = [getattr(torch, name) for name in op.entry.dtypes] if every else [samples.main_dtype(op)]
    has_float64 = _device._has_float64()
    return [dtype for dtype in dtypes if has_float64 or dtype not in _NEED_FLOAT64]


def _call(op: schemas.Op, values: samples.Call, device: str) -> Any:
    """The result, and the arguments as the op left them."""
    (args, kwargs), tensors = samples.place(values, "contiguous", device)
    return samples.overload(op.function)(*args, **kwargs), tensors


def _compare(op: schemas.Op, values: samples.Call) -> bool:
    """Returns whether the CPU takes the call."""
    try:
        want = _call(op, values, "cpu")
    except (RuntimeError, IndexError, ValueError, TypeError):
        return False  # not every sample suits every dtype
    fallbacks = _device.fallback_counts()
    got = _call(op, values, "metalops")
    if _device.fallback_counts() != fallbacks:
        raise AssertionError("it ran on the CPU")
    assert_same(got, want, lambda change: _call(op, change(values), "cpu"))
    return True


def _failures(op: schemas.Op, every_dtype: bool) -> Iterator[str]:
    refused = []
    for dtype in _dtypes(op, every_dtype):
        for sample, values in samples.samples_of(op, dtype):
            try:
                refused.append(not _compare(op, values))
            except Exception as error:
                if "float64" in sample and "has no float64" in str(error):
                    continue
                lines = [line for line in str(error).splitlines() if line.strip()]
                message = textwrap.indent("\n".join(lines[:8]), "    ")
                yield f"  {op.entry.op}({sample}) in {dtype}: {type(error).__name__}\n{message}"
    if refused and all(refused):
        yield f"  {op.entry.op}: the CPU refused every sample, so nothing was compared"


def _names(op: schemas.Op) -> set[str]:
    """What picks an op on the command line: its own name, its family's, or its manifest file's."""
    stem = op.entry.file.stem
    return {op.entry.title, op.entry.family, stem, _FORMER_FILES.get(op.entry.op, _FORMER_FILES.get(stem, stem))}


def run(names: list[str], every_dtype: bool) -> int:
    """Prints a report, and returns the exit status."""
    ops = schemas.resolve(_manifest.load())
    if unknown := set(names) - {name for op in ops for name in _names(op)}:
        print(f"error: no such op family or op: {', '.join(sorted(unknown))}", file=sys.stderr)
        return 2
    ops = [op for op in ops if not names or _names(op) & set(names)]
    print(info.describe(), end="\n\n", flush=True)
    if not _device.is_available():
        return 1

    faulthandler.enable()  # a driver's crash belongs in the report too
    warnings.simplefilter("ignore")
    absent = sorted({str(op.entry.library) for op in ops if not samples.is_defined(op)})
    ops = [op for op in ops if samples.is_defined(op)]
    sampled = [op for op in ops if samples.is_sampled(op) and _dtypes(op, every_dtype)]
    failed = 0
    for family, members in itertools.groupby(sampled, lambda op: op.entry.family):
        print(f"{family}: ", end="", flush=True)
        # An op's first failure stands for the others, which keeps the report short enough to paste.
        results = [next(_failures(op, every_dtype), None) for op in members]
        failures = [result for result in results if result]
        print(f"{len(results) - len(failures)} of {len(results)} ops match", *failures, sep="\n", flush=True)
        failed += len(failures)
    print(f"\n{len(sampled) - failed} ops match the CPU, {failed} don't, and {len(ops) - len(sampled)} have no sample.")
    for library in absent:
        print(f"The ops of {library} were not tested, since it does not import.")
    return 1 if failed else 0
