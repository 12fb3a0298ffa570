"""Vulkan as a Mac would meet it: through a portability driver, and without what Metal lacks."""

import json
from pathlib import Path

import psutil
import torch

from metal import host, msl
from support import DEVICE, ROOT, output_of, run_python

LIMITED = {"_METALOPS_LIMIT_TO_METAL": 1}


def test_a_portability_driver_is_found_and_opened(tmp_path):
    """The loader hides such a driver from a program that doesn't ask for it."""
    headers = next(ROOT.glob("build/*torch*/vulkan"))
    source = Path(__file__).with_name("portability_driver.cpp")
    driver = msl.cached(tmp_path / "driver.so", [*host.CLANG, "-shared", f"-isystem{headers}", source])
    described = {"library_path": str(driver), "api_version": "1.3.0", "is_portability_driver": True}
    manifest = tmp_path / "driver.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.1", "ICD": described}))
    torch.ones(1, device=DEVICE)
    real = next(m.path for m in psutil.Process().memory_maps() if "libvulkan_lvp" in m.path)
    code = "print(torch.ones(2).to('metalops').tolist())"
    assert output_of(code=code, VK_DRIVER_FILES=manifest, VK_ICD_FILENAMES=manifest, REAL_DRIVER=real) == "[1.0, 1.0]\n"

    # A VkInstanceCreateInfo with nothing but its type gets VK_ERROR_INCOMPATIBLE_DRIVER.
    plain = "from ctypes import *; print(CDLL('libvulkan.so.1').vkCreateInstance((c_int * 16)(1), 0, (c_int * 2)()))"
    assert output_of("-c", plain, VK_DRIVER_FILES=manifest, VK_ICD_FILENAMES=manifest) == "-9\n"


def test_only_a_test_that_asks_for_float64_may_be_refused(tmp_path):
    (tmp_path / "helper.py").write_text("def sneaky(x): return x.double().exp().float()")
    (tmp_path / "test_planted.py").write_text(
        "import torch, helper\n"
        "def test_asks(): torch.ones(3).to('metalops', torch.float64).exp()\n"
        "def test_does_not(): helper.sneaky(torch.ones(3).to('metalops'))\n"
    )
    pytest = ["-m", "pytest", "-q", "-p", "metal.plugin", "-o", f"pythonpath={ROOT / 'tests'}", tmp_path]
    shown = run_python(*pytest, **LIMITED).stdout
    assert "1 failed, 1 xfailed" in shown and "_ test_does_not _" in shown and "has no float64" in shown, shown
