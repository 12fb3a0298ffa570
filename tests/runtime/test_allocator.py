import gc
import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support import DEVICE

MIB = 2**20


def take(size):
    return torch.empty(size, dtype=torch.uint8, device=DEVICE)


@pytest.fixture(autouse=True)
def empty_cache():
    gc.collect()
    torch.metalops.empty_cache()


def test_statistics():
    before = torch.metalops.memory_allocated()
    torch.metalops.reset_peak_memory_stats()
    block = take(3 * MIB)
    assert torch.metalops.memory_allocated() == before + 3 * MIB <= torch.metalops.memory_reserved()
    del block
    assert torch.metalops.memory_allocated() == before
    assert torch.metalops.max_memory_allocated() == before + 3 * MIB


def test_freed_neighbours_join_and_are_reused():
    reserved = torch.metalops.memory_reserved()
    address = take(100 * MIB).data_ptr()
    parts = [take(33 * MIB) for _ in range(3)]
    assert [part.data_ptr() - address for part in parts] == [0, 33 * MIB, 66 * MIB]
    for index in (0, 2, 1):
        parts[index] = None
    assert take(100 * MIB).data_ptr() == address
    torch.metalops.empty_cache()
    assert torch.metalops.memory_reserved() == reserved


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 3 * MIB)), max_size=60))
def test_live_blocks_never_overlap(steps):
    live = {}
    for slot, size in steps:
        live[slot] = take(size)
        spans = sorted((block.data_ptr(), len(block)) for block in live.values())
        assert all(start + length <= following for (start, length), (following, _) in itertools.pairwise(spans))


def test_growing_shapes_do_not_pile_up_buffers():
    before = torch.metalops.memory_reserved()
    torch.metalops.reset_peak_memory_stats()
    for size in range(40, 200, 4):
        take(size * MIB)
    assert torch.metalops.memory_stats()["reserved_bytes.all.peak"] - before < 800 * MIB


def test_out_of_memory_leaves_the_device_usable():
    kept = torch.arange(5.0).to(DEVICE)
    with pytest.raises(torch.OutOfMemoryError, match="in one allocation"):
        take(2**50)
    assert (kept + 1).tolist() == [1, 2, 3, 4, 5]


@pytest.mark.skipif(
    torch.metalops.get_device_properties().total_memory > 2**32, reason="it would fill a GPU that others use"
)
def test_filling_the_memory_raises_and_releases_the_cache_first():
    hoard = []
    with pytest.raises(torch.OutOfMemoryError, match="Tried to allocate 256"):
        while True:
            hoard.append(take(256 * MIB))
    del hoard[:2]
    assert take(400 * MIB)[-3:].fill_(7).tolist() == [7, 7, 7]
