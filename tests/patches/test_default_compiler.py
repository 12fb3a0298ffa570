from unittest import mock

import pytest
import torch

from support import DEVICE


def doubled(device=DEVICE, **options):
    return torch.compile(lambda x: x * 2, **options)(torch.ones(2, device=device)).tolist()


def test_works():
    assert doubled() == [2, 2]


@pytest.mark.parametrize("backend", ["inductor", DEVICE])
def test_another_devices_graph_gets_none_of_our_settings(backend):
    with mock.patch("torch._inductor.compile_fx.compile_fx", side_effect=lambda graph, *_, **__: graph) as compile_fx:
        assert doubled("cpu", backend=backend) == [2, 2]
    assert compile_fx.call_args.kwargs["config_patches"] == {}


def test_is_needed(unpatch):
    """Inductor doesn't ask the device for its settings, even once it knows our code generators."""
    unpatch(torch._TorchCompileInductorWrapper, "__call__")
    assert doubled(backend=DEVICE) == [2, 2]
    with pytest.raises(RuntimeError, match=r'Use torch.compile.*backend="metalops"'):
        doubled()
