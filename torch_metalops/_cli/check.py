"""`python -m torch_metalops check`: runs a script, and lists the ops that fell back to the CPU."""

import collections
import linecache
import os
import sys
import threading
import traceback
from pathlib import Path

import torch
from tabulate import tabulate

from .. import _C
from .run import execute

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


def run(script: Path, arguments: list[str]) -> int:
    calls: collections.Counter[tuple[str, str, int]] = collections.Counter()
    _C.watch_fallbacks(lambda op: calls.update([(op, *_calling_line())]))
    status = execute(script, arguments)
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
