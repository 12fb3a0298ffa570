import importlib

import kernels
import pytest
import torch

from support import DEVICE


@kernels.use_kernel_forward_from_hub("Double")
class Double(torch.nn.Module):
    def forward(self, x):
        return x * 2


def kernelize(device):
    """With no kernel named for the layer, nothing is downloaded."""
    with kernels.use_kernel_mapping({}, inherit_mapping=False):
        return kernels.kernelize(Double(), mode=kernels.Mode.INFERENCE, device=device)


def test_works():
    assert kernelize(DEVICE)(torch.ones(2, device=DEVICE)).tolist() == [2, 2]
    with pytest.raises(ValueError, match="Unsupported device type 'abacus'"):
        kernelize("abacus")


def test_is_needed(unpatch):
    unpatch(importlib.import_module("kernels._internals.layer.kernelize"), "_validate_device_type")
    with pytest.raises(ValueError, match="Unsupported device type 'metalops'"):
        kernelize(DEVICE)
