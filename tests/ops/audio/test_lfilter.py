"""The recursive filter, against its difference equation."""

import pytest
import torch

from support import DEVICE, assert_same, to_device
from support.libraries import library_op

core_loop = library_op("torchaudio::_lfilter_core_loop")


@pytest.mark.parametrize(("taps", "samples"), [(0, 5), (1, 0), (2, 101), (5, 101), (8, 30), (300, 333)])
def test_any_order(taps, samples):
    x, weights = torch.randn(2, 3, samples), torch.randn(3, taps + 1) / (2 * taps + 1)
    want = torch.cat([torch.randn(2, 3, taps), torch.zeros_like(x)], 2)
    got = want.to(DEVICE)
    core_loop(*to_device((x, weights)), got)
    for n in range(samples):
        want[..., n + taps] = x[..., n] - (want[..., n : n + taps] * weights[:, :-1]).sum(2)
    assert_same(got, want, rtol=1e-5, atol=1e-5)


def test_a_long_signal_takes_few_launches():
    """y[n] = x[n] + y[n - 1] counts."""
    x, weights, y = to_device((torch.ones(1, 1, 100_000), torch.tensor([[-1.0, 1]]), torch.zeros(1, 1, 100_001)))
    before = torch.metalops.dispatch_count()
    core_loop(x, weights, y)
    assert torch.metalops.dispatch_count() - before <= 4
    assert y.cpu().flatten().equal(torch.arange(100_001.0))


def test_shapes_must_agree():
    with pytest.raises(RuntimeError, match="longer than the signal"):
        core_loop(*to_device((torch.ones(1, 1, 9), torch.ones(1, 3), torch.ones(1, 1, 9))))
