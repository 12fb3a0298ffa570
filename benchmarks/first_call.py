"""Times each model's first call in a new process: with our kernel cache and the driver's empty, then with them full."""

import argparse
import importlib
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import torch

from .measure import select
from .row import Inputs


def first_call(label: str) -> tuple[float, float, int]:
    """The seconds of the first call and of the second, and the kernels that the first compiled."""
    counters = importlib.import_module("torch_metalops._C").counters
    (row,) = (row for row in select("") if row.label == label)
    call = row.prepare(Inputs("metalops", row.dtype))
    torch.metalops.synchronize()
    before, seconds, results = counters()["compilations"], [], []
    for _ in range(2):
        start = time.perf_counter()
        results.append(call())
        torch.metalops.synchronize()
        seconds.append(time.perf_counter() - start)
    compiled = counters()["compilations"] - before
    torch.testing.assert_close(*(result.cpu() for result in results), rtol=1e-2, atol=1e-2)
    return seconds[0], seconds[1], compiled


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_call", description=__doc__)
    parser.add_argument("rows", nargs="?", default="^zoo(?!.*generate)", help="as for python -m benchmarks")
    for row in select(parser.parse_args().rows):
        with tempfile.TemporaryDirectory() as folder:
            for variable in ("METALOPS_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"):
                os.environ[variable] = folder
            for cache in ("cold", "warm"):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    first, second, compiled = process.submit(first_call, row.label).result()
                print(
                    f"{row.label} | {cache}: {first:.2f} s, then {second:.2f} s; {compiled} kernels compiled",
                    flush=True,
                )


if __name__ == "__main__":
    main()
