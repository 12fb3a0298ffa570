"""What the manifest's samples leave out: mixed dtypes, conjugate views, infinities and gradients."""

import math

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact, whole
from support.gradients import with_gradients
from torch_metalops._compat import at_least

C64, C128 = torch.complex64, torch.complex128


def gaussian(*shape, dtype=C64):
    """Whole parts, so that sums and products are exact."""
    return torch.complex(whole(*shape), whole(*shape)).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_complex_joins_its_parts(dtype):
    parts = torch.tensor([1.5, -0.0, math.inf, math.nan], dtype=dtype)
    check_exact(lambda re, im: torch.view_as_real(torch.complex(re, im)), parts, parts[:, None])


def test_polar_and_conj_physical():
    check(with_gradients(torch.polar), torch.rand(5, 7), 100 * torch.randn(7))
    check_exact(lambda z: (z.conj_physical(), z.clone().conj_physical_()), gaussian(5, 7))
    with pytest.raises(RuntimeError, match="Expected both inputs"):
        torch.polar(*torch.ones(2, 3, dtype=torch.int32, device=DEVICE))


@pytest.mark.parametrize("dtype", [C64, C128])
def test_real_operands_are_promoted(dtype):
    check_exact(lambda z, x: (z * x, x * (2 - 1j), z * (2 - 1j)), gaussian(37, dtype=dtype), whole(37))


@pytest.mark.skipif(not at_least("2.14"), reason="the CPU has it from torch 2.14")
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_polar_of_halves():
    check(lambda *parts: torch.view_as_real(torch.polar(*parts)), torch.rand(5, 7).half(), torch.randn(7).half())


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_element_wise_ops_on_complex32():
    def compute(parts):
        z = torch.view_as_complex(parts)
        return torch.view_as_real(z * z.conj() + z * 1j - z.sgn() * z.real), z.abs()

    check(compute, whole(5, 7, 2).half() * torch.tensor([1, 0]).half())
    check(lambda parts: torch.view_as_real(torch.view_as_complex(parts) * 1j), whole(5, 7, 2).half())


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_halves_and_a_complex_number():
    def compute(x, z):
        results = x * 1j, x.t() + z.sum(), z.sum() - x[:, ::2], x.sum() * 2j
        return [torch.view_as_real(each) for each in results], torch.add(z.sum(), x, out=z)

    check(compute, whole(5, 7).half(), torch.complex(whole(5, 7), whole(5, 7)))


def test_a_real_result_goes_into_any_output_that_holds_it():
    check(lambda z: torch.abs(z, out=torch.empty_like(z)), gaussian(37))
    z = gaussian(3).to(DEVICE)
    with pytest.raises(RuntimeError):
        z.abs_()
    with pytest.raises(RuntimeError):
        torch.abs(z, out=torch.empty(3, dtype=torch.int64, device=DEVICE))


@pytest.mark.parametrize("name", ["abs", "angle", "exp", "log", "sqrt", "tanh", "asin", "atanh"])
def test_large_and_infinite_parts(name):
    """In complex128 the CPU is the reference: its complex64 vector code overflows early."""
    parts = torch.tensor([0.75, 50, 1e25, math.inf])
    z = torch.complex(torch.cat([parts, -parts])[:, None], torch.tensor([0, -0.0, 2, -1e25]))
    want = torch.stack([getattr(torch, name)(number) for number in z.to(C128).flatten()])
    got = getattr(torch, name)(z.to(DEVICE)).cpu().flatten()
    torch.testing.assert_close(got, want.to(got.dtype))


@pytest.mark.parametrize("shape", [(5, 37), (37, 5)], ids=["turning a", "turning b"])
@pytest.mark.parametrize("conjugates", ["", "a", "b", "ab"])
def test_products_of_conjugate_views(shape, conjugates):
    def products(added, a, b):
        a, b = a.conj() if "a" in conjugates else a, b.conj() if "b" in conjugates else b
        return a @ b, torch.addmm(added.conj(), a, b, beta=2j, alpha=1 - 1j), added.mT.contiguous().mT.addmm_(a, b)

    check_exact(products, gaussian(*shape), gaussian(shape[0], 6), gaussian(6, shape[1]))


def test_complex128_reduces_in_parts_and_moves_by_parts():
    check_exact(lambda z: (z.sum(), z.cumsum(0)), gaussian(40000, dtype=C128))
    check_exact(lambda z: (z.triu(), F.pad(z, (1, 2), value=3), F.unfold(z, 2)), gaussian(2, 4, 5, dtype=C128))


def test_sequences():
    def sequences(z):
        options = {"dtype": z.dtype, "device": z.device}
        return torch.linspace(1j, 2 - 3j, 9, **options), torch.logspace(1j, 2 - 3j, 9, 2, **options)

    check(sequences, gaussian())


def test_rotary_embedding():
    def rotate(x, angles):
        turns = torch.polar(torch.ones_like(angles), angles)
        return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns[:, None]).flatten(-2)

    check(with_gradients(rotate), torch.randn(2, 5, 3, 16), torch.randn(5, 8))


def test_convolution():
    check_exact(with_gradients(F.conv1d), gaussian(2, 3, 9), gaussian(4, 3, 2), gaussian(4))
