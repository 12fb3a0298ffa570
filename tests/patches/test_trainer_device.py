import accelerate
import pytest
import torch
import transformers

from support import DEVICE


@pytest.fixture
def devices(tmp_path, monkeypatch):
    """Where `Trainer` would put its batches, and where Accelerate would put the model."""

    def choose(**options):
        accelerate.state.AcceleratorState._reset_state(reset_partial_state=True)
        arguments = transformers.TrainingArguments(tmp_path, report_to=[], **options)
        return arguments.device.type, arguments.distributed_state.device.type

    if torch.cuda.is_available() or torch.backends.mps.is_available():
        monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", DEVICE)
    return choose


def test_works(devices, monkeypatch):
    assert devices() == (DEVICE, DEVICE)
    monkeypatch.delenv("ACCELERATE_TORCH_DEVICE", raising=False)
    assert devices(use_cpu=True) == ("cpu", "cpu")


def test_is_needed(devices, unpatch):
    unpatch(transformers.TrainingArguments, "device")
    trainers, accelerates = devices()
    assert trainers != accelerates == DEVICE
