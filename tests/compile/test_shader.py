import re

import pytest
import torch

from support import DEVICE, ROOT, assert_same, whole

SOURCE = """
// export void commented(uint i) {}
export void axpy(uint i, Output<F16> y, Input<F32> x, float a) { y[i] += a * x[i]; }

export void fill(uint i, Output<I64> out, int64_t start) { out[i] = start + i; }

groupshared float posted[GroupSize];
export void reverse(uint i, Output<F32> x) {
  posted[i % GroupSize] = x[i];
  GroupMemoryBarrierWithGroupSync();
  x[i] = posted[GroupSize - 1 - i % GroupSize];
}
"""


@pytest.fixture(scope="module")
def library():
    return torch.metalops.compile_shader(SOURCE)


def test_kernels_take_tensors_and_numbers(library):
    x, y = whole(1001), whole(1001, dtype=torch.float16)
    moved = y.to(DEVICE)
    library.axpy(moved[1:], x.to(DEVICE)[1:], 2)
    y[1:] += 2 * x[1:]
    assert_same(moved, y)
    assert sorted(vars(library)) == ["axpy", "fill", "reverse"]


def test_threads_and_group_size(library):
    out, x = torch.zeros(5, dtype=torch.int64, device=DEVICE), torch.arange(64.0, device=DEVICE)
    library.fill(out, 2**40, threads=3)
    assert out.tolist() == [2**40, 2**40 + 1, 2**40 + 2, 0, 0]
    library.reverse(x, group_size=32)
    assert_same(x, torch.arange(64.0).view(2, 32).flip(1).flatten())


def test_bad_arguments_raise_before_the_launch(library):
    x = torch.ones(4, device=DEVICE)
    y = x.half()
    calls = [
        (TypeError, "takes 3 arguments", (y, x), {}),
        (TypeError, "must have dtype Half", (x, x, 1), {}),
        (TypeError, "must be a tensor", (y, 1, 1), {}),
        (TypeError, "must be a number", (y, x, x), {}),
        (ValueError, "contiguous", (y[::2], x, 1), {}),
        (RuntimeError, "same device", (y, x.cpu(), 1), {}),
        (ValueError, "threads", (y, x, 1), {"threads": -1}),
        (ValueError, "group_size", (y, x, 1), {"group_size": 0}),
    ]
    before = torch.metalops.dispatch_count()
    for error, message, arguments, keywords in calls:
        with pytest.raises(error, match=message):
            library.axpy(*arguments, **keywords)
    assert torch.metalops.dispatch_count() == before


def test_an_index_out_of_range_raises_and_touches_nothing(library):
    out = torch.zeros(4, dtype=torch.int64, device=DEVICE)
    with pytest.raises(IndexError):
        library.fill(out[:2], 1, threads=4)
        torch.metalops.synchronize()
    assert out.tolist() == [1, 2, 0, 0]


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (
            "\nexport void f(uint i, Output<F32> y) {\n  y[i] = missing;\n}",
            RuntimeError,
            r"(?s)(?=.*missing).*source:3",
        ),
        ("export void f(uint i, Input<F32> x) { x[i] = 1; }", RuntimeError, "source:1"),
        ("void f(uint i) {}", ValueError, "no kernel"),
        ("export void f(Output<F32> y) {}", ValueError, "first parameter"),
        ("export void f(uint i, float3 v) {}", ValueError, "float3"),
    ],
)
def test_bad_source_raises(source, error, message):
    with pytest.raises(error, match=message):
        torch.metalops.compile_shader(source)


def test_the_documented_custom_op():
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/compile.md").read_text(), re.DOTALL)[-1]
    names = {"__name__": __name__}
    exec(example, names)
    x = names["x"].cpu()
    assert_same(names["y"], x + (2 * x).sin() ** 2 / 2 + 1)
