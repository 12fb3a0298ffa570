import inspect
import platform
import sys

import pytest
import torch


@pytest.fixture
def unpatch(monkeypatch):
    """Puts back the function or property that a patch replaced, for one test."""

    def restore(owner, name):
        patched = inspect.getattr_static(owner, name)
        original = property(patched.fget.__wrapped__) if isinstance(patched, property) else patched.__wrapped__
        if isinstance(patched, classmethod):
            original = classmethod(original.__wrapped__)
        monkeypatch.setattr(owner, name, original)

    return restore


@pytest.fixture
def mps(monkeypatch):
    """Has the libraries find MPS and no CUDA, as on a Mac."""

    def forget():
        if module := sys.modules.get("transformers.utils.import_utils"):
            module.is_torch_mps_available.cache_clear()
        if module := sys.modules.get("lightning.fabric.accelerators.mps"):
            module.MPSAccelerator.is_available.cache_clear()

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(platform, "processor", lambda: "arm")
    monkeypatch.delenv("ACCELERATE_TORCH_DEVICE", raising=False)
    forget()
    yield
    forget()


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()
