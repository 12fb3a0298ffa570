"""Compiles csrc/ and the generated wrappers with ninja."""

import importlib.metadata
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zlib
from pathlib import Path
from typing import Any, cast

import ninja
import torchgen
from ninja import ninja_syntax

from .. import _manifest, _torch_version
from .._manifest import schemas
from . import slang, torch_wheels, vulkan_header
from .wrappers import Wrappers

_TORCH = Path(torchgen.__file__).parent.parent / "torch"
_PYTHON_HEADERS = Path(sysconfig.get_path("include"))
_FLAGS = ["-std=c++20", "-fPIC", "-fvisibility=hidden", "-DNDEBUG", "-DAT_PER_OPERATOR_HEADERS", "-Wall", "-Wextra"]
# Vulkan's structs are meant to be initialised in part.
_FLAGS += ["-Wno-missing-field-initializers"]
# The wrappers of manifest files are compiled several together: alone, each takes 3 s to start and 1 s for itself.
_UNITS = 12
_MACOS = sys.platform == "darwin"
# Residency sets and MSL 3.2 came with this release.
_MACOS_TARGET = "-mmacosx-version-min=15.0"


def _write_if_changed(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def _generate(build: Path) -> list[Path]:
    header = build / "vulkan/vulkan_core.h"
    if not header.exists() or header.stat().st_mtime < Path(vulkan_header.__file__).stat().st_mtime:
        vulkan_header.write(header.parent)
    units = [""] * _UNITS
    for name, ops in itertools.groupby(schemas.resolve(_manifest.load()), lambda op: op.entry.topic):
        wrappers = Wrappers(name, ops)
        _write_if_changed(build / f"generated/{name}.cpp", wrappers.source())
        _write_if_changed(build / f"generated/{name}.h", wrappers.header())
        units[zlib.crc32(name.encode()) % _UNITS] += f'#include "generated/{name}.cpp"\n'
    sources = [build / f"generated/unit{number}.cpp" for number in range(_UNITS)]
    for source, unit in zip(sources, units, strict=True):
        _write_if_changed(source, unit)
    return sources


def _metal_cpp() -> Path:
    """Apple's C++ headers for Metal, which its mlx-metal wheel carries."""
    try:
        wheel = importlib.metadata.distribution("mlx-metal")
    except importlib.metadata.PackageNotFoundError:
        raise SystemExit("error: building for Metal needs Apple's metal-cpp headers: pip install mlx-metal") from None
    return Path(str(wheel.locate_file("mlx/include/metal_cpp")))


def _link_flags() -> list[str]:
    libraries = [f"-L{_TORCH / 'lib'}", *(f"-l{name}" for name in torch_wheels.LIBRARIES)]
    if not _MACOS:
        return ["-shared", "-s", *libraries, "-ldl"]
    # Python's symbols come from the interpreter, and torch's libraries are loaded before ours.
    bundle = ["-bundle", "-undefined", "dynamic_lookup", "-Wl,-x", "-Wl,-rpath,@loader_path/../torch/lib"]
    frameworks = ["CoreFoundation", "Foundation", "IOKit", "Metal"]
    return [_MACOS_TARGET, *bundle, *libraries, *(word for name in frameworks for word in ("-framework", name))]


def _link_headers(build: Path, name: str, folder: Path) -> Path:
    """A path for `folder` that says which version it is, and not where it lies.

    ccache does not read system headers. So it needs their version in the command, and then shares objects between
    environments.
    """
    link = build / "headers" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    return link.relative_to(build)


def _torch_headers(build: Path) -> Path:
    return _link_headers(build, f"torch-{_torch_version.installed()}", _TORCH / "include")


def _slang_headers(root: Path, build: Path) -> Path:
    slang.copy_headers(slang.find(root / "build/slang"), folder := build / "slang")
    return _link_headers(build, f"slang-{zlib.crc32((folder / 'slang.h').read_bytes()):08x}", folder)


def _write_rules(writer: ninja_syntax.Writer, root: Path, build: Path) -> None:
    compiler = os.environ.get("CXX", "ccache c++" if shutil.which("ccache") else "c++")
    torch = _torch_headers(build)
    system = [torch, torch / "torch/csrc/api/include", _slang_headers(root, build), Path("vulkan"), _PYTHON_HEADERS]
    system += [_metal_cpp()] if _MACOS else []
    flags = [*_FLAGS, "-iquote", os.path.relpath(root / "csrc", build), "-iquote", "."]
    flags += [f"-isystem{path}" for path in system]
    # Clang's precompiled header needs its templates instantiated to save much time, and no timestamp to suit ccache.
    flags += ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", _MACOS_TARGET] if _MACOS else []
    command = (
        f"{compiler} {shlex.join(flags)} -O2 {os.environ.get('CXXFLAGS', '')} $extra -MMD -MF $out.d -c $in -o $out"
    )
    writer.rule("compile", command, "compile $in", depfile="$out.d", deps="gcc")
    # ccache reads this in place of the precompiled header, whose 300 MB would take it a second for each file.
    writer.rule("checksum", "cksum $in > $out", "checksum $in")
    writer.rule("link", f"{compiler} $in {shlex.join(_link_flags())} -o $out", "link $out")


def _plan(root: Path, build: Path) -> list[str]:
    """Writes the generated sources and build.ninja, and returns the object files."""
    generated = _generate(build)
    with (build / "build.ninja").open("w") as file:
        writer: Any = ninja_syntax.Writer(cast(Any, file))  # its type stubs are wrong
        _write_rules(writer, root, build)
        writer.build(
            "pch.h.gch", "compile", os.path.relpath(root / "csrc/pch.h", build), variables={"extra": "-x c++-header"}
        )
        writer.build("pch.h.gch.sum", "checksum", "pch.h.gch")
        _write_if_changed(build / "pch.h", (root / "csrc/pch.h").read_text())
        objects = []
        metal = sorted((root / "csrc").rglob("*.mm")) if _MACOS else []
        for source in [*generated, *sorted((root / "csrc").rglob("*.cpp")), *metal]:
            path = os.path.relpath(source, build)
            name = source.relative_to(build if source in generated else root / "csrc")
            objects.append(f"objects/{name.with_suffix('.o').as_posix()}")
            if name.parts[0] in ("gpu", "runtime"):
                writer.build(objects[-1], "compile", path)
                continue
            # Wrappers only forward: optimising them less halves their build time.
            extra = "-O1 -Wno-unused-parameter" if source in generated else "-Wmissing-declarations"
            extra += " -include pch.h" if _MACOS else " -include pch.h -fpch-preprocess"
            if source.name == "profiler.cpp":  # PyTorch's hook includes Kineto's headers by their bare names
                extra += f" -isystem{_torch_headers(build)}/kineto"
            writer.build(objects[-1], "compile", path, implicit="pch.h.gch.sum", variables={"extra": extra})
        writer.build("_C.so", "link", objects)
    return objects


def build_extension(root: Path, build: Path, output: Path) -> None:
    """Builds in the folder `build`, which later calls reuse. Raises ManifestError before compiling anything."""
    _plan(root, build)
    environment = {
        "CCACHE_DEPEND": "1",
        "CCACHE_PCH_EXTSUM": "1",
        "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
    }
    jobs = os.environ.get("MAX_JOBS", str(os.cpu_count()))
    command = [str(Path(ninja.BIN_DIR, "ninja")), "-C", str(build)]
    # clangd looks for it in build/.
    (build.parent / "compile_commands.json").write_bytes(subprocess.check_output([*command, "-t", "compdb", "compile"]))
    subprocess.run([*command, "-j", jobs, "-k", "0"], check=True, env=os.environ | environment)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)  # a running program may have the old one mapped
    shutil.copy(build / "_C.so", output)
