import inspect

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


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()
