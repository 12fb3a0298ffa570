"""The real libraries, on a tiny model."""

import os
from unittest import mock

import accelerate
import pytest
import safetensors.torch
import tokenizers
import torch
import transformers

from support import DEVICE

DATA = [{"input_ids": torch.arange(8) + start, "labels": torch.arange(8) + start} for start in range(8)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    torch.manual_seed(0)
    sizes = {"n_layer": 1, "n_head": 2, "n_embd": 16, "vocab_size": 32, "n_positions": 16}
    plain = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0, "bos_token_id": None, "eos_token_id": None}
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, **plain, initializer_range=0.5)).save_pretrained(
        folder
    )
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{number}": number for number in range(32)}, "w0"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)
    return folder


def forget_the_device():
    accelerate.state.AcceleratorState._reset_state(reset_partial_state=True)


def train(saved, folder, **options):
    forget_the_device()
    choice = {"ACCELERATE_TORCH_DEVICE": DEVICE} if torch.cuda.is_available() and not options.get("use_cpu") else {}
    with mock.patch.dict(os.environ, choice):
        return train_where_it_chooses(saved, folder, **options)


def train_where_it_chooses(saved, folder, **options):
    model = transformers.GPT2LMHeadModel.from_pretrained(saved)
    steps = {"max_steps": 3, "per_device_train_batch_size": 4, "learning_rate": 0.01, "save_steps": 2}
    arguments = transformers.TrainingArguments(folder, report_to=[], disable_tqdm=True, **steps, **options)
    trainer = transformers.Trainer(model, arguments, train_dataset=DATA, eval_dataset=DATA)
    trainer.train(resume_from_checkpoint=options.get("resume_from_checkpoint"))
    return model.device.type, trainer.evaluate()["eval_loss"]


def test_pipeline(saved):
    ours, cpus = (transformers.pipeline("text-generation", str(saved), device=name) for name in (DEVICE, "cpu"))
    assert ours.model.device.type == DEVICE
    assert ours("w1 w2 w3", max_new_tokens=5, do_sample=False) == cpus("w1 w2 w3", max_new_tokens=5, do_sample=False)


@pytest.mark.parametrize(
    "device_map", [DEVICE, "auto", {"transformer": 0, "lm_head": 0, "transformer.h.0": "cpu"}], ids=str
)
def test_device_map(saved, device_map):
    ours = transformers.GPT2LMHeadModel.from_pretrained(saved, device_map=device_map)
    tokens = torch.arange(8)[None]
    assert ours.device.type == DEVICE
    want = transformers.GPT2LMHeadModel.from_pretrained(saved)(tokens).logits
    torch.testing.assert_close(ours(tokens.to(DEVICE)).logits.cpu(), want, rtol=1e-4, atol=1e-4)


def test_a_default_trainer_uses_the_device_and_resumes_and_a_cpu_one_stays_there(saved, tmp_path):
    where, want = train(saved, tmp_path / "cpu", use_cpu=True)
    assert where == "cpu"
    assert train(saved, tmp_path) == (DEVICE, pytest.approx(want, rel=1e-4))
    resumed = train(saved, tmp_path, resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    assert resumed == (DEVICE, pytest.approx(want, rel=1e-4))


def test_trainer_in_bfloat16(saved, tmp_path, monkeypatch):
    _, want = train(saved, tmp_path, use_cpu=True, bf16=True)
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert train(saved, tmp_path) == (DEVICE, pytest.approx(want, rel=0.02))


def test_accelerate_with_loss_scaling():
    forget_the_device()
    accelerator, model = accelerate.Accelerator(mixed_precision="fp16"), torch.nn.Linear(4, 1)
    want = model.bias.item() - 2 * 0.1 * 1e-3
    loader = torch.utils.data.DataLoader(torch.ones(8, 4), batch_size=4)
    model, optimizer, loader = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.1), loader)
    for batch in loader:
        optimizer.zero_grad()
        accelerator.backward(model(batch).mean() * 1e-3)
        optimizer.step()
    assert model.bias.device.type == DEVICE
    assert model.bias.item() == pytest.approx(want, abs=1e-6)


def test_safetensors(tmp_path):
    tensors = {"half": torch.rand(3, 5).bfloat16(), "whole": torch.arange(7)}
    safetensors.torch.save_file({name: tensor.to(DEVICE) for name, tensor in tensors.items()}, tmp_path / "file")
    for name, tensor in safetensors.torch.load_file(tmp_path / "file", device=0).items():
        assert tensor.device.type == DEVICE
        assert tensor.cpu().equal(tensors[name])
