"""Each plan of the FFT. An error is measured against the whole result, since any rounding spreads over all of it."""

import numpy
import pytest
import torch
from torch.utils._pytree import tree_leaves

from support import DEVICE
from support.gradients import with_gradients

# One pass, up to its limit for real lines; two; and Bluestein's, for odd and for even real lines.
LENGTHS = [1, 2, 15, 400, 8192, 8232, 131, 2 * 131]


def assert_near(got, want):
    assert got.shape == want.shape
    assert (got.cpu() - want).norm() <= 6 * torch.finfo(got.dtype).eps * want.norm()


def assert_accurate(function, x):
    got = function(x.to(DEVICE))
    assert got.real.dtype == x.real.dtype
    assert_near(got, function(x.to(torch.promote_types(x.dtype, torch.float64))))


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths(length):
    x = torch.randn(1 + 4000 // length, length, dtype=torch.complex64)
    assert_accurate(torch.fft.fft, x)
    assert_accurate(torch.fft.rfft, x.real)
    assert_accurate(lambda x: torch.fft.irfft(x, length), x)


@pytest.mark.parametrize("length", [11 * 13, 127 * 3, 4096, 4116, 1 << 20, 1 << 21, 2053])
def test_more_complex_lengths(length):
    """The largest butterflies and prime; the limits of one pass and of two; Bluestein's in two."""
    assert_accurate(torch.fft.fft, torch.randn(length, dtype=torch.complex64))


@pytest.mark.parametrize("length", [2048, 4096, 131])
def test_double_precision(length):
    """Against NumPy, so that the reference doesn't depend on which of MKL's kernels a processor gets."""
    x = torch.randn(3, length, dtype=torch.complex128)
    got, want = torch.fft.ifft(x.to(DEVICE)).cpu(), torch.from_numpy(numpy.fft.ifft(x.numpy()))
    assert (got - want).norm() <= 6 * torch.finfo(x.dtype).eps * want.norm()


def test_real_transforms_of_several_dimensions():
    x = torch.randn(3, 4, 7)
    assert_accurate(lambda x: torch.fft.rfftn(x, dim=(2, 0), norm="ortho"), x)
    assert_accurate(lambda x: torch._fft_r2c(x, [0, 1], 2, False), x)


@pytest.mark.parametrize("length", [16, 16384])
def test_both_sides_of_a_real_line(length):
    assert_accurate(torch.fft.fft, torch.randn(2, length))


def test_lines_of_any_layout():
    x = torch.randn(3, 8, 5, 17)
    for view in (
        lambda x: x[..., 1:],
        lambda x: x[..., :16],
        lambda x: x.transpose(1, 3),
        lambda x: x[:2, :7, :4, ::2],
    ):
        assert_accurate(lambda x, view=view: torch.fft.rfft(view(x)), x)
        assert_accurate(lambda x, view=view: torch.fft.fft(view(x)), x)
    assert_accurate(lambda x: torch.fft.irfft(x, dim=2), torch.randn(3, 8, 5, 17, dtype=torch.complex64))
    assert_accurate(torch.fft.fft2, torch.randn(8192, 2, dtype=torch.complex64))


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="without MKL, the CPU's results are contiguous")
def test_the_layout_is_the_cpus():
    x = torch.randn(2, 3, 4, 5, dtype=torch.complex64).permute(2, 0, 3, 1)
    for transform in (lambda x: torch.fft.fftn(x, dim=(0, 3)), lambda x: torch.fft.rfft2(x.real), torch.fft.irfft2):
        assert transform(x.to(DEVICE)).stride() == transform(x).stride()


@with_gradients
def filtered(signal, window):
    spectrum = torch.stft(signal, 60, 15, window=window, return_complex=True)
    gains = torch.linspace(1, 0, 31).to(signal)[:, None]
    return spectrum.abs().square(), torch.istft(spectrum * gains, 60, 15, window=window)


def test_stft_and_back_with_gradients():
    signal, window = torch.randn(2, 300), torch.hann_window(60) + 0.1
    got, want = filtered(signal.to(DEVICE), window.to(DEVICE)), filtered(signal.double(), window.double())
    for ours, theirs in zip(tree_leaves(got), tree_leaves(want), strict=True):
        assert_near(ours, theirs)
