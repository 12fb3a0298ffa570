import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, check_exact
from torch_metalops._compat import at_least

DTYPES = [torch.uint8, torch.int32, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.float64]
EXACT = {"rtol": 0, "atol": 0}


def compare(factory, *args, tolerances=None, **kwargs):
    got = factory(*args, **kwargs, device=DEVICE)
    assert got.device.type == DEVICE
    assert_same(got, factory(*args, **kwargs), **tolerances or {})


@pytest.mark.filterwarnings("ignore:torch.range is deprecated")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    for bounds in ((0, 200, 3), (99, 2, -7), (5, 5, 1)):
        compare(torch.arange, *bounds, dtype=dtype, tolerances=EXACT)
    if dtype not in (torch.float16, torch.bfloat16):
        compare(torch.range, 1, 10, 3, dtype=dtype, tolerances=EXACT)
        compare(torch.linspace, 0, 10, 7, dtype=dtype)
    for steps in (0, 1, 2, 9):
        compare(torch.linspace, 100, 4, steps, dtype=dtype, tolerances=EXACT)
    compare(torch.logspace, 0, 6, 7, base=2, dtype=dtype, tolerances=EXACT)
    compare(torch.eye, 3, 5, dtype=dtype)


def test_arange_is_as_precise_as_float64():
    for bounds in ((-1000, 1000, 0.1), (1e-30, 1e-28, 3e-31), (-3e38, 3e38, 1e37), (2**24 - 5, 2**24 + 5, 1)):
        want = torch.arange(*bounds, dtype=torch.float64).float()
        got = torch.arange(*bounds, dtype=torch.float32, device=DEVICE)
        assert_same(got, want, rtol=2**-23, atol=bounds[2] * 1e-9)
    compare(torch.arange, 2**62, 2**62 + 4096, 3, tolerances=EXACT)


@pytest.mark.skipif(not at_least("2.16"), reason="the CPU has it from torch 2.16")
def test_complex_arange():
    for bounds in ((0, 3), (1 + 1j, 4 + 7j, 1 + 2j), (1j, 1j, 1), (2 + 3j, 2 - 1j, -0.5j)):
        compare(torch.arange, *bounds, dtype=torch.complex64, tolerances=EXACT)
    with pytest.raises(RuntimeError, match="inconsistent"):
        torch.arange(0, 3 + 9j, 1 + 1j, dtype=torch.complex64, device=DEVICE)


def test_spaces():
    compare(torch.linspace, -1.3, 7.7, 1001)
    compare(torch.logspace, 0.5, 2.5, 3, dtype=torch.int64)
    assert torch.linspace(1e-30, 0.7, 50, device=DEVICE)[::49].tolist() == torch.tensor([1e-30, 0.7]).tolist()


@pytest.mark.xfail(not torch.metalops._has_float64(), reason="its exponents are float32")
def test_logspace_is_as_precise_as_float64():
    want = torch.logspace(-20, 3.3, 199, dtype=torch.float64).float()
    assert_same(torch.logspace(-20, 3.3, 199, device=DEVICE), want, rtol=2e-7, atol=0)


def test_strided_outputs():
    def fill(base):
        torch.arange(2, 7, out=base[1, 1::2])
        torch.linspace(0, 1, 5, out=base[:, 0])
        torch.eye(2, out=base[3:, 2:6:2])
        return base

    check_exact(fill, torch.full((5, 11), 9.0))


@pytest.mark.parametrize(
    "call",
    [
        lambda **k: torch.arange(0, 5, 0, **k),
        lambda **k: torch.arange(5, 0, 1, **k),
        lambda **k: torch.arange(0, float("inf"), **k),
        lambda **k: torch.arange(2, dtype=torch.bool, **k),
        lambda **k: torch.linspace(0, 1, -1, **k),
        lambda **k: torch.eye(-1, **k),
        lambda **k: torch.tril_indices(-1, 2, **k),
    ],
)
def test_errors(call):
    with pytest.raises(RuntimeError) as expected:
        call()
    with pytest.raises(expected.type):
        call(device=DEVICE)


@pytest.mark.parametrize("factory", [torch.tril_indices, torch.triu_indices])
def test_triangles(factory):
    for shape in ((4, 6), (6, 3), (0, 3)):
        for offset in (-9, -2, 0, 1, 9):
            compare(factory, *shape, offset)
    compare(factory, 3, 3, dtype=torch.int32)


@pytest.mark.parametrize(
    "window",
    [torch.hann_window, torch.hamming_window, torch.blackman_window, torch.bartlett_window, torch.kaiser_window],
)
def test_windows(window):
    compare(window, 64)
    compare(window, 9, periodic=False)


def test_kaiser_window_with_a_beta():
    compare(torch.kaiser_window, 33, True, 5.0)


def test_one_hot_and_zero_tensors():
    check_exact(lambda labels: (F.one_hot(labels), F.one_hot(labels, 9)), torch.tensor([[3, 0], [5, 3]]))
    assert_same(torch._efficientzerotensor((2, 3), device=DEVICE), torch.zeros(2, 3))
