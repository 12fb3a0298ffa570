import pytest
import torch
from torch.nn.attention import flex_attention as module

from support import DEVICE
from torch_metalops import _C

pytestmark = pytest.mark.skipif(torch.cuda.is_available() or torch.mps.is_available(), reason="it takes those")


def where(*device):
    return module.create_block_mask(module.noop_mask, None, None, 4, 4, *device).kv_indices.device.type


def test_works(monkeypatch):
    assert (where(DEVICE), where(), where("cpu")) == (DEVICE, DEVICE, "cpu")
    monkeypatch.setattr(_C, "is_initialized", lambda: False)
    assert (where(DEVICE), where()) == (DEVICE, "cpu")


def test_is_needed(monkeypatch, unpatch):
    unpatch(module, "create_block_mask")
    monkeypatch.setattr(_C, "is_initialized", lambda: False)
    assert where() == DEVICE
