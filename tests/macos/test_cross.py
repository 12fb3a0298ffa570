"""The check's planted faults, and the Slang library that a Mac is given. Part of `make check-macos`."""

import os
import re
import shutil
import subprocess

import pytest

from macos import cross
from torch_metalops._build import extension, slang, wheels

FAULTS = {
    "int64_t is long long": ("#include <algorithm>\nauto f(int64_t n) { return std::min(n, 1L); }", "call to 'min'"),
    "ours": ("namespace metalops { void absent(); }\nvoid f() { metalops::absent(); }", "metalops::absent()"),
    "torch's": ("namespace at { void absent(); }\nvoid f() { at::absent(); }", "at::absent()"),
    "in C": ('extern "C" void absent();\nvoid f() { absent(); }', "defines:\n_absent"),
    "a later macOS": ("[[clang::availability(macos, introduced=26)]] void g();\nvoid f() { g(); }", "only available"),
}


def load_commands(library):
    return " ".join(subprocess.check_output([cross.tool("otool"), "-l", library], text=True).split())


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    """Builds a project of one file."""
    monkeypatch.setattr(extension, "_generate", lambda build: build.mkdir() or [])
    monkeypatch.setattr(extension, "_slang_headers", lambda root, build: root)

    def build(source):
        (tmp_path / "csrc/runtime").mkdir(parents=True)
        (tmp_path / "csrc/pch.h").touch()
        (tmp_path / "csrc/runtime/planted.cpp").write_text(source)
        fault = cross.check(tmp_path, tmp_path / "build")
        return fault and fault + capfd.readouterr().out

    return build


def test_a_sound_file_passes_and_binds_to_torch(check, tmp_path):
    assert not check("namespace at { int get_num_threads(); }\nint f() { return at::get_num_threads(); }")
    assert cross.imports(tmp_path / "build/_C.so")["__ZN2at15get_num_threadsEv"] == "libtorch_cpu"
    assert "Metal.framework" in load_commands(tmp_path / "build/_C.so")


@pytest.mark.parametrize(("source", "complaint"), FAULTS.values(), ids=FAULTS)
def test_planted(check, source, complaint):
    assert complaint in check(source)


@pytest.fixture(scope="module")
def source():
    return slang.fetch(slang.MACOS_WHEEL, cross.BUILD)


def test_slang_imports_only_what_macos_15_4_has(source):
    """What is imported by libraries that were built for 15.0 or earlier, or is in macOS 15's libSystem, is there."""
    older = wheels.unpack("slangpy==0.42.0", ["*/libslang-compiler*"], cross.BUILD / "slangpy-0.42.0", cross.PLATFORM)
    known = set(re.findall(r"\w+", (cross.compiler().parent / "usr/lib/libSystem.tbd").read_text()))
    for library in [*older.glob("*/*.dylib"), *cross.BUILD.glob("torch-*/torch/lib/*")]:
        assert re.search(r"minos (1[1-4]\.|15\.0 )", load_commands(library))
        known |= set(cross.imports(library))
    imports = cross.imports(next(source.glob("libslang-compiler*")))
    assert set(imports.values()) <= {"libc++", "libSystem", ""}
    newer = set(imports) - known
    assert newer and all("bad_function_call" in name for name in newer)  # libc++'s headers date it to macOS 15.4


def test_slang_is_bundled_for_macos_15(source, tmp_path, monkeypatch):
    """With Apple's vtool, and a stand-in for its codesign."""
    (tmp_path / "vtool").symlink_to(cross.tool("vtool"))
    (tmp_path / "codesign").symlink_to(cross.tool("sigtool-codesign"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CODESIGN_ALLOCATE", str(cross.tool("codesign_allocate")))
    original = next(source.glob("libslang-compiler*"))
    slang.mark_for_oldest_macos(copy := shutil.copy(original, tmp_path))
    shown = load_commands(copy)
    assert f"minos {slang.OLDEST_MACOS} " in shown and shown.count("minos") == shown.count("LC_CODE_SIGNATURE") == 1
    assert cross.imports(copy) == cross.imports(original)
