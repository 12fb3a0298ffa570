"""Builds the Metal back end on Linux: against Apple's metal-cpp headers, and onto the stand-in.

`python -m metal.host COMMAND...` runs a command with that as its metalops device.
"""

import functools
import os
import shlex
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from torch_metalops._build import extension, wheels

from .msl import BUILD, STAND_IN, cached, digest

CSRC = Path(__file__).parents[2] / "csrc"
BACK_END = sorted([*CSRC.glob("gpu/metal/*.mm"), *CSRC.glob("gpu/metal/*.cpp")])
METAL_CPP_WHEEL = "mlx-metal==0.32.5"
PLATFORM = "macosx_15_0_arm64"
MATRICES = "simdgroup_multiply_accumulate"
SDK_HEADERS = [
    "objc/runtime.h",
    "objc/message.h",
    "CoreFoundation/CoreFoundation.h",
    "dispatch/dispatch.h",
    "IOSurface/IOSurfaceRef.h",
    "IOKit/IOKitLib.h",
    "mach/mach.h",
    "TargetConditionals.h",
]
PRECOMPILED = ["Metal/Metal.hpp", "algorithm", "chrono", "condition_variable", "deque", "memory", "span"]

CLANG = ["clang++", "-std=c++20", "-fblocks", "-fPIC", "-Wall", "-Wextra", "-Werror"]
CLANG += ["-Wno-missing-field-initializers", f"-iquote{CSRC}", f"-iquote{STAND_IN}"]
# This runtime's exceptions are plain C++ ones, so nothing of it has to be linked.
OBJECTIVE = ["-fobjc-runtime=macosx-fragile-10.8", "-fno-objc-exceptions"]


def setting_up():
    """The tests' processes all start with the same folders."""
    BUILD.mkdir(parents=True, exist_ok=True)
    return FileLock(BUILD / "headers.lock")


@functools.cache
def metal_cpp():
    """A folder with metal-cpp, as Apple's wheel has it."""
    with setting_up():
        wheel = wheels.unpack(METAL_CPP_WHEEL, ["*/metal_cpp/*"], BUILD / f"wheel-{METAL_CPP_WHEEL}", PLATFORM)
    return wheel / "mlx/include/metal_cpp"


@functools.cache
def sdk():
    """A folder with our stand-ins for the headers that metal-cpp includes."""
    with setting_up():
        for name in SDK_HEADERS:
            extension._write_if_changed(BUILD / "sdk" / name, '#include "sdk.h"\n')
    return BUILD / "sdk"


@functools.cache
def version():
    headers = [*CSRC.glob("gpu/*.h"), *CSRC.glob("gpu/metal/*.h"), *STAND_IN.glob("*.h")]
    texts = (path.read_text() for path in sorted(headers))
    return digest(METAL_CPP_WHEEL, *SDK_HEADERS, *CLANG, *OBJECTIVE, *PRECOMPILED, *texts)


def compiled(path, text=None):
    """The object file of `path`, or of `text` in its place."""
    text = text or path.read_text()
    flags = [*CLANG, "-x", "c++"]
    if path.suffix == ".mm":
        flags = [*CLANG, *OBJECTIVE, f"-isystem{metal_cpp()}", f"-isystem{sdk()}", "-x", "objective-c++"]
        if "PRIVATE_IMPLEMENTATION" not in text:
            make_header = [*flags[:-1], "objective-c++-header", "-"]
            includes = "".join(f"#include <{name}>\n" for name in PRECOMPILED)
            header = cached(BUILD / f"metal-{version()}.pch", make_header, input=includes)
            flags += ["-include-pch", header, "-Xclang", "-fno-validate-pch"]
    return cached(
        BUILD / f"{path.stem}-{digest(version(), text)}.o", [*flags, "-c", "-"], input=f'#line 1 "{path}"\n{text}'
    )


def linked(objects, *flags):
    objects = [*objects, *map(compiled, sorted(STAND_IN.glob("*.cpp")))]
    return cached(
        BUILD / f"linked-{digest(*map(str, objects), *flags)}", ["clang++", *objects, *flags, "-lBlocksRuntime"]
    )


def environment():
    """What a process needs to use the stand-in."""
    return {
        "STAND_IN_COMPILER": shlex.join([sys.executable, "-S", str(Path(__file__).with_name("msl.py"))]),
        "METALOPS_BACKEND": "metal",
    }


def preloaded():
    """The variables with which Python's torch_metalops finds the back end and the stand-in."""
    return environment() | {"LD_PRELOAD": str(linked(map(compiled, BACK_END), "-shared"))}


def before_compiling_matrices(command):
    """Those variables, with a compiler that first runs this command if the kernel has 8x8 matrices."""
    script = f'if grep -q {MATRICES} "$1"; then {command}; fi; {environment()["STAND_IN_COMPILER"]} "$1"'
    return preloaded() | {"STAND_IN_COMPILER": shlex.join(["sh", "-c", script, "sh"])}


def exercise(file="", old="", new=""):
    """Runs exercise.cpp on the back end, with `old` replaced by `new` in one of its files."""
    objects = [compiled(Path(__file__).with_name("exercise.cpp"))]
    for path in BACK_END:
        text = path.read_text()
        if path.name == file:
            assert text.count(old) == 1
            text = text.replace(old, new)
        objects.append(compiled(path, text))
    program = linked(objects, "-rdynamic")
    return subprocess.run(program, env=os.environ | environment(), capture_output=True, text=True, timeout=120)


if __name__ == "__main__":
    os.execvpe(sys.argv[1], sys.argv[1:], os.environ | preloaded())
