import importlib

import pytest
import torch

from support import DEVICE

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="DataParallel then means CUDA")


@pytest.mark.parametrize("device", ["cpu", DEVICE])
def test_works(device):
    model, x = torch.nn.Linear(2, 2).to(device), torch.ones(3, 2, device=device)
    assert torch.nn.DataParallel(model)(x).equal(model(x))


def test_is_needed(unpatch):
    unpatch(importlib.import_module("torch.nn.parallel.data_parallel"), "_get_available_device_type")
    assert torch.nn.DataParallel(torch.nn.Linear(2, 2)).device_ids
