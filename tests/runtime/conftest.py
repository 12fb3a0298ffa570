import os
from pathlib import Path

import pytest
import torch


@pytest.fixture(autouse=True)
def validation_layer_is_silent(capfd):
    """`make test` turns the layer on for this folder. It prints what it finds."""
    yield
    torch.metalops.synchronize()
    if "VK_LAYER_KHRONOS_validation" in os.environ.get("VK_INSTANCE_LAYERS", ""):
        assert "libVkLayer_khronos_validation" in Path("/proc/self/maps").read_text()
    assert "".join(capfd.readouterr()) == ""
