"""Compiles and links the extension for arm64 macOS, on Linux: `python -m macos.cross [FOLDER OF CSRC...]`.

The commands are those of the build on a Mac, without optimisation. Zig brings clang, libc++'s headers and Darwin's;
the linker is Apple's. The frameworks are empty: metal-cpp looks up their classes at run time.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import ninja

from metal import host, msl
from metal.host import PLATFORM
from torch_metalops import _torch_version
from torch_metalops._build import extension, torch_wheels, wheels

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/macos"
# From conda-forge: what runs here, and what is built against.
TOOLS = ["zig_impl_linux-64=0.15.2", "ld64_osx-arm64=956.6", "cctools_impl_osx-arm64"]
LIBRARIES = ["--platform=osx-arm64", "--no-deps", "python=3.12", "libcxx"]

# libc++'s settings, as on a Mac. With the annotations, what the deployment target's library lacks is an error.
LIBCXX = ["ABI_VERSION=1", "ABI_NAMESPACE=__1", "HARDENING_MODE_DEFAULT=2", "PSTL_BACKEND_SERIAL", "HAS_MUSL_LIBC=0"]
FEATURES = "THREADS MONOTONIC_CLOCK TERMINAL FILESYSTEM RANDOM_DEVICE LOCALIZATION UNICODE WIDE_CHARACTERS"
LIBCXX += [f"HAS_{name}=1" for name in [*FEATURES.split(), "VENDOR_AVAILABILITY_ANNOTATIONS"]]
# What Zig lacks of the SDK.
HEADERS = {
    "CoreFoundation/CoreFoundation.h": "#include <dispatch/dispatch.h>\n#include <math.h>\n#include <string.h>\n"
    "typedef double CFTimeInterval;\n",
    "IOSurface/IOSurfaceRef.h": "typedef struct __IOSurface* IOSurfaceRef;\n",
    "IOKit/IOKitLib.h": f'#include "{msl.STAND_IN}/iokit.h"\n',
}
# The symbols that may be left for the loader: the interpreter's, the Objective-C runtime's and the frameworks'.
LOADED = re.compile(r"_(_?Py|objc_|sel_|_objc_|(k|__)?(CF|IO)[A-Z]|MTL|NS)")
# macOS 15's libc++ has these, and conda-forge's, which is linked in its place, leaves them out.
ONLY_IN_APPLES_LIBCXX = {"___cxa_init_primary_exception", "__ZNSt13exception_ptr31__from_native_exception_pointerEPv"}


def conda(name, packages):
    prefix = BUILD / f"{name}-{msl.digest(*packages)}"
    if not (prefix / "finished").exists():
        if not shutil.which("micromamba"):
            sys.exit("Apple's linker comes from conda-forge: install micromamba (see mamba.readthedocs.io) to get it.")
        shutil.rmtree(prefix, ignore_errors=True)
        options = ["--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel=conda-forge"]
        subprocess.run(["micromamba", "create", *options, *packages], check=True)
        (prefix / "finished").touch()
    return prefix


def tool(name):
    """Most have a system's name before their own."""
    folder = conda("tools", TOOLS) / "bin"
    return next(folder.glob(f"*-*-*-{name}"), folder / name)


def write(path, text):
    extension._write_if_changed(path, text)
    return path


def text_library(name):
    return f"--- !tapi-tbd\ntbd-version: 4\ntargets: [arm64-macos]\ninstall-name: {name}\n...\n"


@functools.cache
def compiler():
    """A script that stands for a Mac's `c++`."""
    tools, libraries, sdk = conda("tools", TOOLS), conda("libraries", LIBRARIES), BUILD / "sdk"
    zig = tools / "lib/zig"
    for name, text in HEADERS.items():
        write(sdk / "usr/include" / name, text)
    for name in re.findall(r"-framework (\w+)", " ".join(on_a_mac(extension._link_flags))):
        folder = f"System/Library/Frameworks/{name}.framework"
        write(sdk / folder / f"{name}.tbd", text_library(f"/{folder}/{name}"))
    write(sdk / "usr/lib/libSystem.tbd", (zig / "libc/darwin/libSystem.tbd").read_text())
    includes = [zig / "libcxx/include", zig / "libcxxabi/include", zig / "include"]
    includes += [zig / "libc/include/any-macos-any", sdk / "usr/include"]
    command = [tool("zig"), "clang", "--driver-mode=g++", "--no-default-config"]
    command += ["--target=arm64-apple-darwin", "-isysroot", sdk, "-nostdinc", "-nostdinc++", "-Qunused-arguments"]
    command += [*(f"-isystem{path}" for path in includes), *(f"-D_LIBCPP_{setting}" for setting in LIBCXX)]
    command += [f"--ld-path={tool('ld')}", "-mlinker-version=956", f"-L{libraries / 'lib'}"]
    script = write(sdk / "c++", f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@" -O0\n')
    script.chmod(0o755)
    return script


def on_a_mac(function, *arguments):
    """Calls one of the build's functions as if on a Mac, with the installed release of torch."""
    version = _torch_version.installed().public
    torch = wheels.unpack(f"torch=={version}", torch_wheels.NEEDED, BUILD / f"torch-{version}", PLATFORM) / "torch"
    python = next(conda("libraries", LIBRARIES).glob("include/python3*"))
    mac = {"_MACOS": True, "_TORCH": torch, "_PYTHON_HEADERS": python}
    with mock.patch.multiple(extension, **mac, _metal_cpp=host.metal_cpp):
        return function(*arguments)


def imports(library):
    """Each symbol that it takes from elsewhere, with its library's name, or with none if the loader must search."""
    listed = subprocess.check_output([tool("llvm-nm"), "-m", "-u", library], text=True)
    return dict(re.findall(r"external (\S+) \((?:from (\S+)|dynamically looked up)\)", listed))


def check(root, folder, only=()):
    """Builds `root`'s csrc, or only those folders of it. Returns what is wrong, or nothing."""
    script = compiler()
    variables = {"CXX": shlex.quote(str(script)), "CXXFLAGS": f"-Werror -DTOOLCHAIN={msl.digest(script.read_text())}"}
    with mock.patch.dict(os.environ, variables):
        objects = on_a_mac(extension._plan, root, folder)
    if unknown := set(only) - {Path(name).parts[1] for name in objects}:
        return f"csrc has no folder {', '.join(unknown)}"
    objects = [name for name in objects if not only or Path(name).parts[1] in only]
    jobs = os.environ.get("MAX_JOBS", str(os.cpu_count()))
    if subprocess.call([Path(ninja.BIN_DIR, "ninja"), "-C", folder, "-j", jobs, "-k", "0", *objects]):
        return "It does not compile for macOS."
    if subprocess.call([script, *objects, *on_a_mac(extension._link_flags), "-o", "_C.so"], cwd=folder):
        return "It does not link for macOS."
    symbols = imports(folder / "_C.so")
    left = {name for name, library in symbols.items() if not library and not LOADED.match(name)}
    if missing := sorted(left - ONLY_IN_APPLES_LIBCXX):
        names = subprocess.check_output([tool("llvm-cxxfilt"), "-_", *missing], text=True)
        return f"On macOS, nothing defines:\n{names}"
    print(f"Linked {len(objects)} files for macOS. None of the {len(symbols)} symbols that they import is unresolved.")
    return None


if __name__ == "__main__":
    sys.exit(check(ROOT, BUILD / f"objects-{_torch_version.installed().public}", sys.argv[1:]))
