"""Every kernel that the other tests have used, under --msl, as C++; and what that check must refuse."""

import pytest
import torch

from metal import layouts, msl, plugin
from support import DEVICE
from torch_metalops import _C

SHARES = 4


@pytest.mark.parametrize("share", range(SHARES))
def test_every_kernel_compiles_and_has_its_arguments_where_spirv_has(share):
    for dtype in (torch.float16, torch.bfloat16, torch.int8, torch.int64):  # so that no share is empty
        torch.ones(3, dtype=dtype).to(DEVICE).neg()
    plugin.write_new_kernels()
    paths = sorted(plugin.KERNELS.glob("*.metal"))[share::SHARES]
    assert paths
    for start in range(0, len(paths), 200):
        batch = paths[start : start + 200]
        assert msl.errors_in({path: path.read_text() + path.with_suffix(".layout").read_text() for path in batch}) == []


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("double x = 1;", "poisoned"),
        ("BFloat16Type x;", "unknown type name"),
        ("atomic_fetch_add_explicit((atomic<ulong> device*)at, 1UL, memory_order_relaxed);", "no matching function"),
        ("atomic_fetch_add_explicit((atomic<half> device*)at, half(1), memory_order_relaxed);", "no matching function"),
        ("atomic_compare_exchange_weak_explicit(at, at, at);", "undeclared identifier"),
        ("simd_shuffle(at, 1);", "ambiguous"),
        ("min(1U, 1);", "ambiguous"),
        ("as_type<uint>(at);", "size"),
        ("float4 x = uint4(1);", "cannot initialize"),
        ("simdgroup_matrix<float, 16, 16> x;", "undefined template"),
        ("simdgroup_matrix<float, 8, 8> x;\n    x.thread_elements() = float2(1);", "not assignable"),
        ("threadgroup array<float, 4> x;\n    float thread* y = &x[0];", "cannot initialize"),
        ("*(uint constant*)at = 1;", "read-only"),
        ("threadgroup array<float, 8193> x;", "too much threadgroup memory"),
    ],
)
def test_what_metal_lacks_is_refused(statement, complaint):
    kernel = "using namespace metal;\n[[kernel]] void run()\n{\n    ulong at = 0;\n    %s\n}"
    errors = msl.errors_in({"empty": kernel % "", "planted": kernel % statement})
    assert any(complaint in error for error in errors) and not any(error.startswith("empty") for error in errors)


def test_an_argument_that_lies_elsewhere_is_found():
    plugin.write_new_kernels()
    torch.ones(3, 5, dtype=torch.int16).to(DEVICE).triu()
    (_, code, spirv), *_ = _C.testing.emit_new_as_msl()
    assert msl.errors_in({"right": code + layouts.assertions(code, spirv)}) == []
    moved = code.replace("    uint endGroup_0;", "    uint2 endGroup_0;")
    assert any("elsewhere in SPIR-V" in e for e in msl.errors_in({"moved": moved + layouts.assertions(moved, spirv)}))
