"""`python -m torch_metalops run`: runs a script whose "cuda" means this device."""

import os
import runpy
import sys
import traceback
from pathlib import Path

from .. import _C, _as_cuda
from .._api import device as _device


def execute(script: Path, arguments: list[str]) -> int:
    """As `python script arguments...` would. Returns its exit status."""
    sys.argv, sys.path[0] = [str(script), *arguments], str(script.resolve().parent)
    try:
        runpy.run_path(str(script), run_name="__main__")
        if _C.is_initialized():
            _device.synchronize()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except (Exception, KeyboardInterrupt) as error:
        own = error.__traceback__
        while own and own.tb_frame.f_code.co_filename != str(script):
            own = own.tb_next
        traceback.print_exception(type(error), error, own)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def run(script: Path, arguments: list[str]) -> int:
    os.environ["METALOPS_AS_CUDA"] = "1"  # for the processes that it starts
    try:
        _as_cuda.install()
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return execute(script, arguments)
