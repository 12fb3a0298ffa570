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

    if torch.cuda.is_available():
        monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", DEVICE)
    return choose


def test_works(devices, monkeypatch):
    assert devices() == (DEVICE, DEVICE)
    monkeypatch.delenv("ACCELERATE_TORCH_DEVICE", raising=False)
    assert devices(use_cpu=True) == ("cpu", "cpu")


def test_on_a_mac(devices, mps, monkeypatch, tmp_path):
    assert transformers.utils.is_torch_mps_available() and devices() == (DEVICE, DEVICE)
    config = transformers.GPT2Config(vocab_size=8, n_positions=4, n_embd=8, n_layer=1, n_head=1)
    model, data = transformers.GPT2LMHeadModel(config), [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}]
    arguments = transformers.TrainingArguments(tmp_path, report_to=[], max_steps=1, save_strategy="no")
    assert transformers.Trainer(model, arguments, train_dataset=data).train().training_loss > 0
    assert model.device.type == DEVICE
    accelerate.state.AcceleratorState._reset_state(reset_partial_state=True)
    assert accelerate.Accelerator().device.type == DEVICE

    assert devices(use_cpu=True) == ("cpu", "cpu")
    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", "mps")
    assert devices() == ("mps", "mps")
    accelerate.state.AcceleratorState._reset_state(reset_partial_state=True)


def test_is_needed(devices, unpatch):
    unpatch(transformers.TrainingArguments, "device")
    trainers, accelerates = devices()
    assert trainers != accelerates == DEVICE
