"""Times GPT-2's first token in a new process: with our kernel cache and the driver's empty, then with them full."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import torch

from .models import gpt2
from .row import Inputs


def first_token() -> str:
    from torch_metalops import _C

    model, prompt = gpt2(Inputs("cpu", torch.float32)), torch.arange(16)[None]
    with torch.no_grad():
        want = model(prompt).logits[0, -1]
        model.half()
        start = time.perf_counter()
        token = model.to("metalops")(prompt.to("metalops")).logits[0, -1].argmax().item()
        seconds = time.perf_counter() - start
    if want[token] < want.max() - 0.01:
        raise AssertionError(f"token {token} is not the CPU's choice")
    return f"{seconds:.2f} s on {torch.metalops.get_device_name()}, {_C.counters()['compilations']} kernels compiled"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for variable in ("METALOPS_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"):
            os.environ[variable] = folder
        for cache in ("cold", "warm"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                print(f"{cache}: {process.submit(first_token).result()}")


if __name__ == "__main__":
    main()
