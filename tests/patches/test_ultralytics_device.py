"""Ultralytics needs torchvision, so these run under `make test-libraries`."""

import pytest
import torch

from support import DEVICE


@pytest.fixture
def predictor(monkeypatch, tmp_path):
    for name, value in {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    return pytest.importorskip("ultralytics.engine.predictor")


def test_works(predictor):
    chosen = [predictor.select_device(name, verbose=False) for name in (DEVICE, f"{DEVICE}:0", "cpu")]
    assert chosen == [torch.device(DEVICE), torch.device(DEVICE, 0), torch.device("cpu")]


def test_is_needed(predictor, unpatch):
    unpatch(predictor, "select_device")
    with pytest.raises(ValueError, match="Invalid CUDA"):
        predictor.select_device(DEVICE)
