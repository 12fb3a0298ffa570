"""Runs cases in worker processes, and replaces one that crashes or hangs."""

import multiprocessing
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from typing import Any

import torch

from torch_metalops import _settings
from torch_metalops._api import device as _device
from torch_metalops._cli.results import Case, Result, Setup

from .checks import check

# Forked workers share the imports, which take longer than most cases. Apple's frameworks can't be used after a fork.
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "darwin" else "fork")


def _setup() -> Setup:
    return Setup(_settings.BACKEND, _device.get_device_name(), str(torch.__version__))


def find_setup() -> Setup:
    """Asks in another process: this one must not start the driver."""
    with _CONTEXT.Pool(1) as pool:
        setup: Setup = pool.apply(_setup)
    return setup


def _serve(pipe: Connection, verbose: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    while _CONTEXT.parent_process().is_alive():
        if pipe.poll(1):
            pipe.send(check(pipe.recv(), pipe.send, verbose))


class _Worker:
    def __init__(self, verbose: bool) -> None:
        self.pipe, theirs = _CONTEXT.Pipe()
        self.process = _CONTEXT.Process(target=_serve, args=(theirs, verbose), daemon=True)
        self.process.start()
        theirs.close()

    def begin(self, case: Case) -> None:
        self.case, self.trial, self.heard_at = case, "making the samples", time.monotonic()
        self.pipe.send(case)

    def poll(self, timeout: float) -> Result | None:
        try:
            while self.pipe.poll():
                if isinstance(message := self.pipe.recv(), Result):
                    return message
                self.trial, self.heard_at = message, time.monotonic()
        except (EOFError, ConnectionError):
            self.process.join()
            code = self.process.exitcode
            return Result("crashed", f"{self.trial}: {signal.Signals(-code).name if code < 0 else f'exit code {code}'}")
        if time.monotonic() - self.heard_at > timeout:
            return Result("crashed", f"{self.trial}: no answer in {timeout:g} s")
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run(cases: list[Case], jobs: int, timeout: float, verbose: bool = False) -> Iterator[tuple[Case, Result]]:
    """Yields each result as it arrives. `timeout` is for one trial."""
    waiting = cases[::-1]
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                busy.append(_Worker(verbose))
                busy[-1].begin(waiting.pop())
            wait([worker.pipe for worker in busy], timeout=1)
            for worker in list(busy):
                if not (result := worker.poll(timeout)):
                    continue
                yield worker.case, result
                if waiting and result.outcome != "crashed":
                    worker.begin(waiting.pop())
                else:
                    worker.stop()
                    busy.remove(worker)
    finally:
        for worker in busy:
            worker.stop()
