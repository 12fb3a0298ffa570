"""Parses every C++ file as a Mac would, with clang and libc++: `make check-libcxx`. It takes minutes.

The commands are those that the build makes for macOS, so this tries its flags and its precompiled header too.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import ninja

from support import ROOT
from torch_metalops._build import extension

from . import host, msl


def plan_for_macos(folder):
    with mock.patch.multiple(extension, _MACOS=True, _metal_cpp=host.metal_cpp):
        return extension._plan(ROOT, folder)


if __name__ == "__main__":
    flags = ["-stdlib=libc++", "-Werror", "-Wno-unused-command-line-argument", "-fblocks", *host.OBJECTIVE]
    flags += [f"-iquote{msl.STAND_IN}", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    os.environ |= {"CXX": "clang++-19", "CXXFLAGS": shlex.join(flags)}
    folder, jobs = ROOT / "build/libcxx", os.environ.get("MAX_JOBS", str(os.cpu_count()))
    sys.exit(
        subprocess.call([Path(ninja.BIN_DIR, "ninja"), "-C", folder, "-j", jobs, "-k", "0", *plan_for_macos(folder)])
    )
