import torch
import torch.nn.functional as F
from torch._subclasses import FakeTensorMode

from support import DEVICE


def traced_and_real_strides(device):
    x = torch.randn(2, 4, 6, 6, device=device).contiguous(memory_format=torch.channels_last)
    weight = torch.randn(3, 4, 3, 3, device=device)
    with FakeTensorMode() as mode:
        mode.cache_enabled = False  # all modes share one cache
        traced = F.conv2d(mode.from_tensor(x), mode.from_tensor(weight))
    return traced.stride(), F.conv2d(x, weight).stride()


def test_works():
    assert traced_and_real_strides(DEVICE) == traced_and_real_strides("cpu") == ((48, 1, 12, 3),) * 2


def test_is_needed(unpatch):
    unpatch(torch._C, "_conv_determine_backend_memory_format")
    traced, real = traced_and_real_strides(DEVICE)
    assert traced != real
