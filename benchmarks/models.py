"""The rows that time a model from `transformers`, with its default config and seeded weights."""

from typing import Any

import torch

from .row import Call, Inputs, Row


def _model(name: str, config: str, new: Inputs, **settings: object) -> Any:
    import transformers

    torch.manual_seed(0)
    model = getattr(transformers, name)(getattr(transformers, config)(**settings))
    return model.eval().to(new.device, new.dtype)


def gpt2(new: Inputs, **settings: object) -> Any:
    return _model("GPT2LMHeadModel", "GPT2Config", new, **settings)


def hifigan(new: Inputs) -> Call:
    model, mel = _model("SpeechT5HifiGan", "SpeechT5HifiGanConfig", new), new(625, 80)
    return torch.no_grad()(lambda: model(mel))


def _prefill(new: Inputs) -> Call:
    model, tokens = gpt2(new), new.integers(50257, 8, 512)
    return torch.no_grad()(lambda: model(tokens).logits)


def _decode(new: Inputs) -> Call:
    """Feeds fixed tokens, so that a near tie can't send two devices down different paths."""
    model, tokens = gpt2(new), new.integers(50257, 1, 48)

    @torch.no_grad()
    def call() -> torch.Tensor:
        out = model(tokens[:, :16])
        for token in tokens[:, 16:].split(1, dim=1):
            out.logits[0, -1].argmax().item()
            out = model(token, past_key_values=out.past_key_values)
        logits: torch.Tensor = out.logits
        return logits

    return call


def _resnet(new: Inputs) -> Call:
    model, images = _model("ResNetModel", "ResNetConfig", new), new(32, 3, 224, 224, scale=0.1)
    return torch.no_grad()(lambda: model(images).pooler_output)


def _training_step(new: Inputs) -> Call:
    """Its result is a gradient of the first step. The dropout masks of two devices differ, so there is none."""
    model = gpt2(Inputs(new.device, torch.float32), resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0).train()
    tokens, optimizer = new.integers(50257, 8, 512), torch.optim.AdamW(model.parameters(), lr=1e-4)

    def call() -> torch.Tensor:
        optimizer.zero_grad()
        with torch.autocast(new.device, new.dtype):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        gradient: torch.Tensor = model.transformer.wpe.weight.grad
        return gradient

    return call


ROWS = [
    Row("model", "HiFi-GAN, 625 mel frames", torch.float32, hifigan),
    Row("model", "GPT-2 prefill, 8 x 512 tokens", torch.float16, _prefill),
    Row("model", "GPT-2 decode, 16-token prompt, 32 steps", torch.float16, _decode),
    Row("model", "ResNet-50, 32 x 224²", torch.float16, _resnet),
    Row("model", "GPT-2 training step, 8 x 512 tokens, autocast, AdamW", torch.bfloat16, _training_step),
]
