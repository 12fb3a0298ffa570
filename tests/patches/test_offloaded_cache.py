import pytest
import torch
import transformers

from support import DEVICE


def fill():
    cache, states = transformers.DynamicCache(offloading=True), torch.randn(3, 2, 1, 1, 2, 4)
    for step in states:
        keys = [cache.update(state.to(DEVICE), state.to(DEVICE), layer)[0] for layer, state in enumerate(step)]
    assert cache.layers[1].keys.is_cpu
    torch.testing.assert_close(torch.stack(keys).cpu(), torch.cat(list(states), -2))


def test_works():
    fill()


def test_is_needed(unpatch):
    transformers.DynamicCache()
    unpatch(torch.cuda, "default_stream")
    with pytest.raises((AssertionError, RuntimeError, ValueError), match=r"(?i)cuda|nvidia"):
        fill()
