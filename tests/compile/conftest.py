import pytest
import torch


@pytest.fixture(autouse=True)
def fresh_dynamo():
    """Past its limit of recompilations, Dynamo would run a function eagerly without failing."""
    torch.compiler.reset()
