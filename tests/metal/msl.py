"""Compiles Metal source with clang, against stand_in/metal_stdlib.h.

Run as a program, it is the stand-in device's compiler, so it imports nothing that is slow to load. It then keeps
each source in the folder $STAND_IN_EXPORT, if that is set.
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

STAND_IN = Path(__file__).parent / "stand_in"
BUILD = Path(__file__).parents[2] / "build/stand-in"
SHARED_MEMORY = 32 << 10

CLANG = ["clang", "-cl-std=clc++2021", "-cl-no-stdinc", "-cl-single-precision-constant", "-O0", "-fPIC", "-mf16c"]
CLANG += ["-ffp-contract=off", "-ferror-limit=0", "-w"]
NUMBERS = ["char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "float"]


def digest(*texts):
    return hashlib.sha1("".join(texts).encode()).hexdigest()[:16]


def cached(path, command, **keywords):
    """Runs `command`, followed by the file to make, unless that exists. Raises with the compiler's messages."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{os.getpid()}-{path.name}")
        finished = subprocess.run([*map(str, command), "-o", draft], capture_output=True, text=True, **keywords)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        draft.rename(path)
    return path


def library():
    """The flags that include the stand-in library, precompiled."""
    # Clang's vectors have no constructors. A macro with arguments leaves the name of the type alone.
    header = '#include "metal_stdlib.h"\n'
    for width in (2, 3, 4):
        header += f"#define bool{width}(...) Bools<{width}>(Builder<int, {width}>::from(__VA_ARGS__))\n"
        header += "".join(f"#define {n}{width}(...) Builder<{n}, {width}>::from(__VA_ARGS__)\n" for n in NUMBERS)
        header += "".join(f"#define packed_{n}{width}(...) {n}{width}(__VA_ARGS__)\n" for n in NUMBERS)
    sources = [(STAND_IN / name).read_text() for name in ("metal_stdlib.h", "lane.h")]
    path = BUILD / f"metal_stdlib-{digest(header, *sources, *CLANG)}.pch"
    cached(path, [*CLANG, f"-I{STAND_IN}", "-Xclang", "-emit-pch", "-c", "-x", "clcpp", "-"], input=header)
    return ["-Xclang", "-fno-validate-pch", "-include-pch", str(path)]


def as_cpp(code, entry="run"):
    code = re.sub(r"^#include <metal_\w+>$", "", code, flags=re.M)
    shared = " + ".join(f"sizeof({kind})" for kind in re.findall(r"^ +threadgroup (.*) \w+;$", code, re.M)) or "0"
    check = f'static_assert({shared} <= {SHARED_MEMORY}, "too much threadgroup memory");'
    return code.replace("[[kernel]] void run(", f"{check} __kernel void {entry}(")


def errors_in(kernels):
    """What clang says of the kernels, given as {name: code}, all in one translation unit."""
    parts = [
        f'namespace kernel{i} {{\n#line 1 "{name}"\n{as_cpp(code, f"run{i}")}\n}}\n'
        for i, (name, code) in enumerate(kernels.items())
    ]
    command = [*CLANG, *library(), "-fsyntax-only", "-x", "clcpp", "-"]
    finished = subprocess.run(command, input="".join(parts), capture_output=True, text=True)
    errors = [line for line in finished.stderr.splitlines() if "error:" in line]
    assert errors or finished.returncode == 0, finished.stderr
    return errors


def entry_point(code):
    """`enter`, which passes each parameter what its attribute names."""
    parameters = re.search(r"^\[\[kernel\]\] void run\((.*)\)$", code, re.M)[1]
    arguments, block = [], "char"
    for kind, attribute in re.findall(r"(\w[\w *]*) \w+ \[\[(\w+)", parameters):
        member = f"lane->{attribute}"
        arguments.append(f"uint3({member}[0], {member}[1], {member}[2])" if kind == "uint3" else f"({kind}){member}")
        block = kind.split()[0] if attribute == "buffer" else block
    return f"""
        extern "C" void enter(const Lane* lane) {{ run({", ".join(arguments)}); }}
        extern "C" ulong argument_bytes() {{ return sizeof({block}); }}
    """


def shared_library(code):
    flags = [*CLANG, *library(), "-shared", "-nostdlib", "-Wl,-Bsymbolic"]
    source = as_cpp(code) + entry_point(code)
    return cached(BUILD / f"kernels/{digest(source, *flags)}.so", [*flags, "-x", "clcpp", "-"], input=source)


if __name__ == "__main__":
    source = Path(sys.argv[1]).read_text()
    if folder := os.environ.get("STAND_IN_EXPORT"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{digest(source)}.metal").write_text(source)
    try:
        print(shared_library(source), end="")
    except RuntimeError as error:
        sys.exit(str(error))
