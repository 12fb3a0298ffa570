"""tests/libraries/test_distributed.py trains with two processes."""

import os
from unittest import mock

import pytest
import torch
from accelerate import DistributedType, PartialState

from support import DEVICE


@pytest.fixture
def choose(monkeypatch):
    """What a process of torchrun's would do."""

    def choose(cpu=False):
        state = object.__new__(PartialState)
        state.device = torch.device(DEVICE) if torch.cuda.is_available() else None
        return *state._prepare_backend(cpu), state.device

    with mock.patch.dict(os.environ, LOCAL_RANK="0"):
        yield choose


def test_works(choose):
    assert choose() == ("gloo", DistributedType.MULTI_GPU, torch.device(DEVICE, 0))
    assert choose(cpu=True)[1] == DistributedType.MULTI_CPU


@pytest.mark.skipif(torch.cuda.is_available(), reason="it may choose CUDA")
def test_is_needed(choose, unpatch):
    unpatch(PartialState, "_prepare_backend")
    assert choose()[1] == DistributedType.NO
