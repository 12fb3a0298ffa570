"""`python -m torch_metalops check`: runs a script, and lists the ops that fell back to the CPU."""

import collections
import linecache
import os
import runpy
import sys
import threading
import traceback
from pathlib import Path

import torch
from tabulate import tabulate

from .. import _C
from .._api import device as _device

# A line in one of these is not the one that a user would change.
_FRAMEWORK = tuple(f"{folder}{os.sep}" for folder in (Path(torch.__file__).parent, Path(__file__).parents[1]))


def _calling_line() -> tuple[str, int]:
    """The autograd engine's threads have no caller of their own: theirs is the main thread's `backward`."""
    frames = sys._current_frames()
    for thread in (threading.get_ident(), threading.main_thread().ident or 0):
        for frame, line in traceback.walk_stack(frames[thread]) if thread in frames else ():
            if not frame.f_code.co_filename.startswith((*_FRAMEWORK, "<")):
                return frame.f_code.co_filename, line
    return "unknown", 0


def _execute(script: Path, arguments: list[str]) -> int:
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
    calls: collections.Counter[tuple[str, str, int]] = collections.Counter()
    _C.watch_fallbacks(lambda op: calls.update([(op, *_calling_line())]))
    status = _execute(script, arguments)
    print()
    if status:
        print(f"{script} stopped with exit status {status}, so this covers only what ran.")
    if calls:
        ops = len({op for op, _, _ in calls})
        rows = [
            (op, count, f"{file}:{line}", linecache.getline(file, line).strip())
            for (op, file, line), count in calls.most_common()
        ]
        print(f"{ops} {'op' if ops == 1 else 'ops'} fell back to the CPU:\n")
        print(tabulate(rows, ["op", "calls", "called from", ""], disable_numparse=True))
    elif _C.is_initialized():
        print("No op fell back to the CPU.")
    else:
        print('The script never used the device. Move its model and inputs with .to("metalops").')
    return status
