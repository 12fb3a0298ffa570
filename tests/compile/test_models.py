"""Compiled models against eager ones on the CPU: outputs and gradients."""

import copy

import pytest
import torch
import transformers

from support import DEVICE, assert_same, to_device


def hifigan():
    config = transformers.SpeechT5HifiGanConfig(
        model_in_dim=8,
        upsample_initial_channel=8,
        upsample_rates=[2],
        upsample_kernel_sizes=[4],
        resblock_kernel_sizes=[3],
        resblock_dilation_sizes=[[1, 3]],
        initializer_range=0.3,
    )
    return transformers.SpeechT5HifiGan(config), torch.randn(2, 12, 8)


def gpt2():
    sizes = {"vocab_size": 50, "n_positions": 16, "n_embd": 32, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(**sizes, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0, use_cache=False)
    return transformers.GPT2LMHeadModel(config), torch.randint(50, (2, 8))


def resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic")
    return transformers.ResNetModel(config), torch.randn(2, 3, 16, 16)


def step(model, call, x):
    output = call(x)
    output = output if torch.is_tensor(output) else output[0]
    weights = torch.arange(output.numel()).cos().view(output.shape).to(output.device)
    (output * weights).mean().backward()
    return output, [p.grad for p in model.parameters()], list(model.buffers())


@pytest.mark.parametrize("make", [hifigan, gpt2, resnet])
def test_a_training_step(make):
    model, x = make()
    moved = copy.deepcopy(model.train()).to(DEVICE)
    assert_same(step(moved, torch.compile(moved, fullgraph=True), to_device(x)), step(model, model, x))


def test_an_optimizer_step():
    def train(device):
        weight = torch.arange(8.0, device=device).requires_grad_()
        optimizer = torch.optim.AdamW([weight], lr=0.1)
        update = optimizer.step if device == "cpu" else torch.compile(optimizer.step)
        for _ in range(2):
            weight.grad = weight.detach().sin()
            update()
        return weight

    assert_same(train(DEVICE), train("cpu"))
