import numpy
import pytest
import torch

from support import DEVICE


def test_works():
    x = torch.arange(12.0, device=DEVICE).view(3, 4)
    shared, copied = torch.from_dlpack(x[1:, ::2]), torch.from_dlpack(x, copy=True)
    shared.neg_()
    assert x[1].tolist() == [-4, 5, -6, 7] and copied[1].tolist() == [4, 5, 6, 7]
    assert (
        numpy.from_dlpack(x, device="cpu", copy=True).tolist()
        == torch.from_dlpack(x, device="cpu").tolist()
        == x.tolist()
    )
    del x
    assert torch.zeros(12, device=DEVICE).sum() == 0 and shared.tolist() == [[-4, -6], [-8, -10]]


def test_is_needed(unpatch):
    unpatch(torch.Tensor, "__dlpack_device__")
    with pytest.raises(ValueError, match="Unknown device type"):
        torch.from_dlpack(torch.ones(1, device=DEVICE))
