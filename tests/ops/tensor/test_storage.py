import copy

import pytest
import torch

from support import DEVICE, check_exact


def test_empty_has_the_strides_asked_for():
    assert torch.empty(2, 3, 4, 5, device=DEVICE, memory_format=torch.channels_last).stride() == (60, 1, 15, 3)
    assert torch.empty_strided((2, 3), (1, 7), device=DEVICE).untyped_storage().nbytes() == 64
    with pytest.raises(RuntimeError, match="negative dimension"):
        torch.empty(-1, device=DEVICE)
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.empty(1, device=f"{DEVICE}:99")


def test_resize_keeps_the_values_and_the_views():
    x = torch.arange(6.0).to(DEVICE)
    view = x[2:]
    x.resize_(100_000)
    assert x[:6].tolist() == [0, 1, 2, 3, 4, 5]
    x[3] = 9
    assert view.tolist() == [2, 9, 4, 5]
    assert x.resize_(2, 2).tolist() == [[0, 1], [2, 9]]
    assert x.resize_(1, 2, 3, 4, memory_format=torch.channels_last).stride() == (24, 1, 8, 2)


def test_out_is_resized():
    check_exact(lambda t: torch.neg(t, out=t.new_empty(0)), torch.randn(3, 4))


def test_a_tensor_whose_storage_was_freed_raises():
    x = torch.ones(100, device=DEVICE)
    x.untyped_storage().resize_(0)
    for use in (x.neg, x.cpu):
        with pytest.raises(RuntimeError, match="storage"):
            use()


def test_set():
    x, y = torch.arange(6.0).to(DEVICE), torch.empty(0, device=DEVICE)
    assert y.set_(x).is_set_to(x)
    assert y.set_(x.untyped_storage(), 1, (2, 2), (1, 2)).tolist() == [[1, 3], [2, 4]]
    assert y.set_(x.untyped_storage()).shape == (6,)
    assert y.set_().shape == (0,)
    assert copy.deepcopy(x).tolist() == x.tolist()


def test_tied_weights_stay_tied():
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 3))
    weight = model[1].weight = model[0].weight
    for device in (DEVICE, "cpu"):
        model.to(device)
        assert model[0].weight is model[1].weight is weight
        assert weight.device.type == device
