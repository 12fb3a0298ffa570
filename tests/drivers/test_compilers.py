"""Mesa's compilers for AMD, Intel and NVIDIA take the kernels that we pick for those GPUs. Nothing executes."""

import json
import re

import pytest
from drivers.mesa import GPUS, output_on

# The dtypes whose products are on cooperative matrices.
MATRICES = {
    "RDNA3": {"float16", "int8"},
    "RDNA4": {"float16", "bfloat16", "int8"},
    "AMD APU": {"float16", "int8"},
    "Arc B": {"float16", "bfloat16"},
    "Ampere": {"float16", "int8"},
}


def spills_allowed(case):
    return 49 if re.match("attention (64|128) ", case) else float("inf") if case.startswith("attention") else 0


@pytest.mark.parametrize("gpu", GPUS)
def test_hot_kernels_compile_promptly_and_fit_the_registers(gpu):
    kernels = [json.loads(line) for line in output_on(GPUS[gpu], "tests/drivers/hot_kernels.py").splitlines()]
    assert len(kernels) > 80
    assert [kernel for kernel in kernels if kernel["seconds"] >= 10] == []
    used = [kernel for kernel in kernels if kernel["ran"]]
    assert [kernel for kernel in used if kernel["spills"] > spills_allowed(kernel["case"])] == []
    on_matrices = {kernel["case"].split()[-1] for kernel in used if "gemm/cooperative" in kernel["kernel"]}
    assert on_matrices == MATRICES.get(gpu, set())


def test_a_tiling_that_spills_is_ruled_out():
    """With the registers of another GPU, the first choice for this one is too large."""
    lines = output_on(GPUS["Arc A"], "tests/drivers/hot_kernels.py", "matmul.*32", _METALOPS_POSE="registers=256")
    kernels = [json.loads(line) for line in lines.splitlines()]
    assert {(kernel["ran"], kernel["spills"] > 0) for kernel in kernels} == {(False, True), (True, False)}


@pytest.mark.parametrize("gpu", ["Polaris", "Tiger Lake"])
def test_a_users_kernel_takes_any_group_size(gpu):
    code = """
        kernels = torch.metalops.compile_shader("export void f(uint i, Output<F16> y) { y[i] = WaveActiveSum(y[i]); }")
        for size in (1, 20, 256, 1000, 1024):
            kernels.f(torch.empty(4096, dtype=torch.float16, device="metalops"), group_size=size)
        print(sum(ran for *_, ran in torch_metalops._C.compiled_kernels()))
    """
    assert output_on(GPUS[gpu], code=code) == "5\n"
