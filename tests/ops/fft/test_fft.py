"""Each plan of the FFT. An error is measured against the whole result, since any rounding spreads over all of it."""

import numpy
import pytest
import torch

from support import DEVICE, check
from support.gradients import with_gradients

# One pass, up to its limit; two and three; the largest prime factor, and Bluestein's beyond it.
LENGTHS = [1, 2, 3, 400, 1458, 2048, 2050, 4096, 2 * 3**9, 1 << 17, 127 * 3, 131, 2 * 1031]


def assert_accurate(function, x):
    got, want = function(x.to(DEVICE)).cpu(), function(x.to(torch.promote_types(x.dtype, torch.float64)))
    assert got.shape == want.shape
    assert (got - want).norm() <= 6 * torch.finfo(x.dtype).eps * want.norm()


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths(length):
    x = torch.randn(1 + 4000 // length, length, dtype=torch.complex64)
    assert_accurate(torch.fft.fft, x)
    assert_accurate(torch.fft.rfft, x.real)
    assert_accurate(lambda x: torch.fft.irfft(x, length), x)


@pytest.mark.parametrize("length", [1024, 1030, 131])
def test_double_precision(length):
    """Against NumPy, so that the reference doesn't depend on which of MKL's kernels a processor gets."""
    x = torch.randn(3, length, dtype=torch.complex128)
    got, want = torch.fft.ifft(x.to(DEVICE)).cpu(), torch.from_numpy(numpy.fft.ifft(x.numpy()))
    assert (got - want).norm() <= 6 * torch.finfo(x.dtype).eps * want.norm()


def test_real_transforms_of_several_dimensions():
    x = torch.randn(3, 4, 7)
    assert_accurate(lambda x: torch.fft.rfftn(x, dim=(2, 0), norm="ortho"), x)
    assert_accurate(lambda x: torch._fft_r2c(x, [0, 1], 2, False), x)


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="without MKL, the CPU's results are contiguous")
def test_the_layout_is_the_cpus():
    x = torch.randn(2, 3, 4, 5, dtype=torch.complex64).permute(2, 0, 3, 1)
    for transform in (lambda x: torch.fft.fftn(x, dim=(0, 3)), lambda x: torch.fft.rfft2(x.real), torch.fft.irfft2):
        assert transform(x.to(DEVICE)).stride() == transform(x).stride()


def test_stft_and_back_with_gradients():
    def filtered(signal, window):
        spectrum = torch.stft(signal, 60, 15, window=window, return_complex=True)
        return spectrum.abs(), torch.istft(
            spectrum * torch.linspace(1, 0, 31).to(signal)[:, None], 60, 15, window=window
        )

    check(with_gradients(filtered), torch.randn(2, 300), torch.hann_window(60) + 0.1)
