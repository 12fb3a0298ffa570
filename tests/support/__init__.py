"""What the tests share: comparing with the CPU, and running a program in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from torch_metalops._cli.selftest import closeness
from torch_metalops._cli.selftest.closeness import widened

DEVICE = "metalops"
ROOT = Path(__file__).parents[2]
DRIVER_ADVICE = "brew install molten-vk" if sys.platform == "darwin" else "apt install libvulkan1"
GPU_TILES = pytest.mark.skipif(
    torch.metalops.get_device_properties()._details["kind"] == "software", reason="these tiles are chosen only on a GPU"
)
NO_FLOAT64 = {"_METALOPS_LIMIT_TO_METAL": 1}
NO_DRIVER = {
    "METALOPS_BACKEND": "vulkan",
    "VK_DRIVER_FILES": "/nonexistent.json",
    "VK_ICD_FILENAMES": "/nonexistent.json",
}


def needs_float64(reason, raises=AssertionError):
    """A known failure on a device without float64, of a test that doesn't itself ask for it."""
    return pytest.mark.xfail(not torch.metalops._has_float64(), reason=reason, raises=raises)


def to_device(values):
    return tree_map_only(torch.Tensor, lambda t: t.detach().to(DEVICE).requires_grad_(t.requires_grad), values)


def assert_same(got, want, precise=None, rtol=None, atol=None):
    """Stricter than conformance: each element is within the tolerance of the CPU's, or of `precise()` in float64."""
    tolerance = closeness.default_tolerance if rtol is None else lambda dtype: (rtol, atol)
    closeness.assert_same(got, want, precise and (lambda change: precise()), tolerance, slack=0)


def check(function, *args, **tolerances):
    """`function` must give on the device what it gives on the CPU."""
    got = function(*to_device(args))
    assert all(t.device.type == DEVICE for t in tree_leaves(got) if torch.is_tensor(t))
    want = function(*tree_map_only(torch.Tensor, lambda t: t.detach().clone().requires_grad_(t.requires_grad), args))
    assert_same(got, want, None if tolerances.get("atol") == 0 else lambda: function(*widened(args)), **tolerances)


def check_exact(function, *args):
    check(function, *args, rtol=0, atol=0)


def whole(*shape, dtype=torch.float32, limit=3):
    """Small whole numbers: their sums and products are exact in any order."""
    return torch.randint(-limit, limit + 1, shape).to(dtype)


def working_bytes(function, *operands):
    """The most memory that the call holds on the device, beyond its operands."""
    operands = [operand.to(DEVICE) for operand in operands]
    torch.metalops.reset_peak_memory_stats()
    before = torch.metalops.memory_allocated()
    function(*operands)
    return torch.metalops.max_memory_allocated() - before


def run_python(*arguments, code=None, launcher=(), cwd=None, **environment):
    """Runs Python with these arguments, or runs `code` after importing torch and our package."""
    if code is not None:
        arguments = ("-c", "import torch, torch_metalops\n" + textwrap.dedent(code))
    paths = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": paths} | {name: str(value) for name, value in environment.items()}
    command = [*launcher, sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)


def output_of(*arguments, **keywords):
    finished = run_python(*arguments, **keywords)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout
