"""Importing this lets PyPI's torchvision and torchaudio, which link to CUDA, load beside torch's CPU build.

It loads empty libraries of the names that they ask for. Their CPU kernels call nothing in these.
"""

import ctypes
import importlib.util
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import torch


def _load(name, symbols, folder, *flags):
    source = "".join(f"long {symbol}(void) {{ return 0; }}\n" for symbol in symbols)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", *flags, "-o", name, "-xc", "-"]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)
    ctypes.CDLL(str(folder / name))


def _stand_in():
    packages = [
        Path(spec.origin).parent for spec in map(importlib.util.find_spec, ("torchvision", "torchaudio")) if spec
    ]
    files = [file for package in packages for file in (*package.glob("_C*.so"), *package.glob("lib/libtorchaudio*.so"))]
    if torch.version.cuda or sys.platform != "linux" or not files:
        return
    undefined = subprocess.check_output(["nm", "-Du", "--format=just-symbols", *files], text=True)
    wanted = set(re.findall(r"^(\w*cuda\w*)(@?)", undefined, re.M | re.I))
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("map").write_text("libcudart.so.13 { global: *; };")
        _load(
            "libcudart.so.13", [symbol for symbol, versioned in wanted if versioned], folder, "-Wl,--version-script=map"
        )
        _load("libc10_cuda.so", [symbol for symbol, versioned in wanted if not versioned], folder)
        _load("libtorch_cuda.so", [], folder)


_stand_in()
