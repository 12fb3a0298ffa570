"""Runs the benchmarks as on a Mac, on small rows. What "mps" computes is computed on the CPU."""

import os
import sys

import benchmarks  # noqa: F401  first, as under `python -m benchmarks`

# isort: split
import torch

from benchmarks import __main__, measure
from benchmarks.row import Inputs, Row


def row(name, **trouble):
    """`trouble` has what each device calls first."""

    def prepare(new):
        assert ("torch_metalops" in sys.modules) == (new.device == "metalops")
        assert os.environ["PYTORCH_ENABLE_MPS_FALLBACK"] == "0" and limits == [1] * (new.device == "mps")
        trouble.get(new.device, int)()
        return Inputs("cpu" if new.device == "mps" else new.device, new.dtype)(64).relu

    return Row("wide", name, torch.float32, prepare)


def lacks():
    raise NotImplementedError("The operator 'aten::relu' is not currently implemented for the MPS device.\nMore | text")


def is_full():
    raise RuntimeError("MPS backend out of memory (MPS allocated: 5.00 GiB)")


ROWS = [
    row("lacking", mps=lacks),
    row("crashing", mps=lambda: os._exit(1)),
    row("large", mps=is_full, metalops=lambda: torch.empty(2**46, device="metalops")),
    row("plain"),
]
limits = []
torch.cuda.is_available, torch.backends.mps.is_available = lambda: False, lambda: True
torch.mps.synchronize, torch.mps.set_per_process_memory_fraction = lambda: None, limits.append
measure.select = __main__.select = lambda pattern: [each for each in ROWS if measure.re.search(pattern, each.label)]

if __name__ == "__main__":
    __main__.main()
