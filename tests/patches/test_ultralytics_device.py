"""Ultralytics needs torchvision, so only `make test-libraries` has it. Elsewhere, its one function is made up."""

import importlib
import importlib.util

import pytest
import torch

from support import DEVICE

MADE_UP = """
def select_device(device="", newline=False, verbose=True):
    if isinstance(device, str) and device != "cpu":
        raise ValueError(f"Invalid CUDA 'device={device}' requested.")
    return __import__("torch").device(device)
"""


@pytest.fixture(scope="module")
def utilities(tmp_path_factory):
    folder, is_real = tmp_path_factory.mktemp("library"), importlib.util.find_spec("ultralytics")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOLO_OFFLINE", "true")
        patch.setenv("YOLO_CONFIG_DIR", str(folder))
        if not is_real:
            (folder / "ultralytics/utils").mkdir(parents=True)
            (folder / "ultralytics/utils/torch_utils.py").write_text(MADE_UP)
            patch.syspath_prepend(folder)
        yield importlib.import_module("ultralytics.utils.torch_utils")


def test_works(utilities):
    chosen = [utilities.select_device(name, verbose=False) for name in (DEVICE, f"{DEVICE}:0", "cpu")]
    assert chosen == [torch.device(DEVICE), torch.device(DEVICE, 0), torch.device("cpu")]


def test_is_needed(utilities, unpatch):
    unpatch(utilities, "select_device")
    with pytest.raises(ValueError, match="Invalid CUDA"):
        utilities.select_device(DEVICE)
