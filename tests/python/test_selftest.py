import shutil

from support import NO_DRIVER, ROOT, output_of, run_python
from torch_metalops._cli.info import METAL_STATUS


def test_it_reports_the_machine_and_each_family():
    shown = output_of("-m", "torch_metalops", "selftest", "triangle", "relu")
    assert "metalops:0" in shown and METAL_STATUS in shown and "tensor: 2 of 2 ops match" in shown
    assert shown.endswith("3 ops match the CPU, 0 don't, and 0 have no sample.\n")


def test_a_wrong_kernel_and_a_missing_shader_are_named(tmp_path):
    """On a copy of the package, laid out as a wheel installs it, and used from another folder."""
    package = shutil.copytree(ROOT / "torch_metalops", tmp_path / "site/torch_metalops")
    (package / "_shaders/ops/tensor/triangle.slang").unlink()
    dtypes = package / "_shaders/lib/dtype.slang"
    dtypes.write_text(dtypes.read_text().replace("return T.fromBits(bits);", "return T.fromBits(bits ^ 1 << 20);"))
    finished = run_python(
        "-c",
        f"import os, runpy, sys; os.chdir('/'); sys.path[0] = {str(package.parent)!r};"
        "runpy.run_module('torch_metalops', run_name='__main__')",
        *("selftest", "triu", "relu"),
    )
    assert finished.returncode == 1 and "0 ops match the CPU, 2 don't" in finished.stdout
    assert "relu(t(5, 37)) in torch.float32: AssertionError" in finished.stdout
    assert "ops/tensor/triangle.slang" in finished.stdout


def test_an_unknown_name_and_a_missing_driver_are_failures():
    finished = run_python("-m", "torch_metalops", "selftest", "rleu")
    assert (finished.returncode, finished.stderr) == (2, "error: no such op family or op: rleu\n")
    finished = run_python("-m", "torch_metalops", "selftest", "relu", **NO_DRIVER)
    assert finished.returncode == 1 and "no usable Vulkan" in finished.stdout
