"""A fast tier that fails to compile gives way to the portable one, in the very call that met the failure."""

import re
import shutil

import pytest

from support import output_of, run_python
from support.failed_tiers import AS_A_USER
from torch_metalops import _settings

# The device claims what the fast tiers need. Their code never reaches its driver.
POSING = {"_METALOPS_POSE": "discrete,matrices,matrix_shape=8x8x8,integer_dot", "METALOPS_BACKEND": "vulkan"}
REFUSING = "torch_metalops._C.testing.refuse_code_with(['SPV_KHR_cooperative_matrix', 'SPV_KHR_integer_dot_product'])\n"
PRODUCT = "x = torch.ones(24, 24).half().to('metalops'); print((x @ x).cpu().unique().item())"


def test_every_op_with_a_fast_tier_survives_the_drivers_failure():
    code = REFUSING + "from support import failed_tiers; failed_tiers.check_all()"
    output_of(code=code, **POSING | AS_A_USER)


@pytest.fixture
def with_broken(tmp_path):
    """Code after which Slang fails on that shader."""

    def break_shader(name):
        shaders = shutil.copytree(_settings.SHADER_DIR, tmp_path / "shaders")
        (shaders / f"{name}.slang").write_text("no such code")
        settings = "vulkan", "error", str(shaders), str(_settings.CACHE_DIR)
        return f"torch_metalops._C.configure(*{settings}, str(torch_metalops._slang.library()))\n"

    return break_shader


def test_slangs_failure_is_survived_and_quoted(with_broken):
    finished = run_python(code=with_broken("kernels/gemm/cooperative") + PRODUCT, **POSING | AS_A_USER)
    assert finished.stdout == "24.0\n"
    assert "could not compile a fast kernel" in finished.stderr and "no such code" in finished.stderr


def test_the_portable_tiers_failure_raises_and_names_the_op(with_broken):
    finished = run_python(code=REFUSING + with_broken("kernels/gemm/registers") + PRODUCT, **POSING | AS_A_USER)
    assert finished.returncode == 1 and re.search("in the kernel matmul .*gemm/registers", finished.stderr)


def test_in_the_tests_the_failure_raises():
    finished = run_python(code=REFUSING + PRODUCT, **POSING)
    assert finished.returncode == 1 and "in the kernel matmul" in finished.stderr.splitlines()[-1]
