import shutil
from pathlib import Path

from metal import host, plugin
from metal.host import MATRICES, before_compiling_matrices
from support import ROOT, failed_tiers, output_of, run_python

# By words of their source: the names of their arguments.
KERNELS_OF_A_MAC = {
    "the copy": ["struct Copy "],
    "matmul on matrices": [MATRICES, "addendStrides"],
    "convolution on matrices": [MATRICES, "pixelStride"],
    "attention on matrices": [MATRICES, "logSumExps"],
    "its backward pass": [MATRICES, "gradRows"],
    "a packed product on matrices": [MATRICES, "scaleCodes"],
    "a packed product of a vector": ["teamShift", "scaleCodes"],
    "a compiled graph": ["threads_0", "t0_0"],
    "a compiled epilogue on matrices": [MATRICES, "struct Fusion"],
}


def run_on_stand_in(*arguments, **environment):
    # Uncaptured, since the stand-in ends the process at a violation.
    pytest = ["-m", "pytest", "-q", "-s", "-p", "no:cacheprovider"]
    cases = Path(__file__).with_name("on_stand_in.py")
    return run_python(*pytest, cases, *arguments, **host.preloaded() | environment)


def test_ops_match_the_cpu_and_leave_a_macs_kernels_for_apples_compiler():
    exported = plugin.KERNELS / "mac"
    shutil.rmtree(exported, ignore_errors=True)
    finished = run_on_stand_in(STAND_IN_EXPORT=exported)
    assert finished.returncode == 0 and " passed" in finished.stdout, finished.stdout + finished.stderr

    sources = [path.read_text() for path in exported.glob("*.metal")]
    for kernel, words in KERNELS_OF_A_MAC.items():
        assert any(all(word in source for word in words) for source in sources), kernel
    assert all(source.startswith("#pragma METAL fp contract(off)\n") for source in sources)
    (options,) = {source.splitlines()[-1].removeprefix("// ") for source in sources}
    assert f"xcrun metal {options} " in (ROOT / ".github/workflows/test.yml").read_text()


def test_every_op_survives_a_compiler_that_refuses_8x8_matrices():
    code = "from support import failed_tiers; failed_tiers.check_all()"
    output_of(code=code, **before_compiling_matrices("exit 1") | failed_tiers.AS_A_USER)


def test_a_product_neither_waits_for_its_fast_kernel_nor_compiles_the_portable_one(tmp_path):
    returned = tmp_path / "returned"
    code = f"""
        x = torch.ones(24, 24).to("metalops")
        product = x @ x
        open({str(returned)!r}, "w").close()
        assert product.cpu().eq(24).all()
        (kernel,) = torch_metalops._C.compiled_kernels()
        assert "simdgroup" in kernel[0]
    """
    waiting = f"timeout 60 sh -c 'until [ -e {returned} ]; do sleep 0.1; done' || exit"
    output_of(code=code, **before_compiling_matrices(waiting))
