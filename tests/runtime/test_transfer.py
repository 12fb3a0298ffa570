"""Pinned memory and `non_blocking`."""

import pytest
import torch

from support import DEVICE

# In floats: each side of the least direct upload, and of the staging ring.
SIZES = [5, (1 << 18) - 1, 1 << 18, (8 << 20) + 1]


def keep_busy():
    x = torch.zeros(1 << 20, device=DEVICE)
    for _ in range(10):
        x.add_(1)


def start_download(ours):
    return torch.empty(ours.shape).pin_memory().copy_(ours, non_blocking=True)


def test_what_is_pinned():
    pinned = torch.arange(10).pin_memory()
    assert pinned.is_pinned()
    assert pinned[3:].is_pinned()
    assert pinned.pin_memory() is pinned
    assert torch.empty(3, pin_memory=True).is_pinned()
    assert not pinned.clone().is_pinned()
    assert pinned.tolist() == list(range(10))


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("size", SIZES)
def test_a_pinned_source_may_be_overwritten_as_soon_as_it_is_uploaded(size, busy):
    want = torch.rand(size)
    source = torch.cat([torch.zeros(1), want]).pin_memory()[1:]
    if busy:
        keep_busy()
    ours = source.to(DEVICE, non_blocking=True)
    source.zero_()
    assert ours.cpu().equal(want)


@pytest.mark.parametrize("size", SIZES)
def test_a_download_that_does_not_block_is_there_after_an_event(size):
    want = torch.rand(size)
    ours = want.to(DEVICE)
    keep_busy()
    host = start_download(ours)
    ours.zero_()
    torch.metalops.current_stream().record_event().synchronize()
    assert host.equal(want)


def test_a_download_into_a_new_tensor_is_there_at_once():
    ours = torch.arange(999.0, device=DEVICE)
    keep_busy()
    host = ours.to("cpu", non_blocking=True)
    assert host.tolist() == list(range(999))
    assert host.is_pinned()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_round_trip_needs_no_synchronisation_in_the_middle(dtype):
    ours = torch.arange(999.0, device=DEVICE)
    keep_busy()
    back = start_download(ours).to(DEVICE, dtype, non_blocking=True)
    assert back.tolist() == list(range(999))


def test_pinned_memory_is_not_reused_under_a_download():
    ones = torch.ones(1000, device=DEVICE)
    keep_busy()
    start_download(ones)
    fresh = [torch.zeros(1000, pin_memory=True) for _ in range(20)]
    torch.metalops.synchronize()
    assert not any(each.any() for each in fresh)


def test_a_download_that_must_convert_still_does():
    ours = torch.complex(torch.ones(4, 2), torch.ones(4, 2)).to(DEVICE).conj()
    host = torch.empty(2, 4, dtype=torch.complex64, pin_memory=True).t()
    assert host.copy_(ours, non_blocking=True).eq(1 - 1j).all()
