"""Tortoise as its README uses it, with small networks of random weights. Saves the wave, and where it was made."""

import sys
from pathlib import Path
from unittest import mock

import cuda_stand_in  # noqa: F401
import torch
from tortoise import api

SMALL = {
    "UnifiedVoice": {"layers": 1, "model_dim": 32, "heads": 2},
    "DiffusionTts": {"model_channels": 32, "num_layers": 1, "in_latent_channels": 32, "num_heads": 2},
    "CLVP": {"dim_text": 32, "dim_speech": 32, "dim_latent": 32, "text_enc_depth": 1, "speech_enc_depth": 1},
    "UnivNetGenerator": {"channel_size": 4, "dilations": [1]},
}
folder, half, devices = Path(sys.argv[1]), sys.argv[2] == "half", set()


def small(name):
    """Makes the network, and the checkpoint that the constructor then loads."""

    def make(**sizes):
        torch.manual_seed(0)
        network = original(**sizes | SMALL[name])
        for weight in network.parameters():
            if weight.dim() > 1 and not weight.any():  # which would hide what comes before it
                weight.data.normal_(std=0.05)
        weights = network.state_dict()
        torch.save({"model_g": weights} if name == "UnivNetGenerator" else weights, folder / "weights")
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d):
                layer.register_forward_hook(lambda _, __, out: devices.add(f"{out.device} {out.dtype}"))
        return network

    original = getattr(api, name)
    return make


def noise(*size, device=None):
    """The same on each device."""
    return torch.empty(*size).normal_(generator=generator).to(device)


with mock.patch.multiple(api, get_model_path=lambda *_: folder / "weights", **{name: small(name) for name in SMALL}):
    tts = api.TextToSpeech(autoregressive_batch_size=2, enable_redaction=False, kv_cache=True, half=half)
generator = torch.Generator().manual_seed(0)
voice = [noise(1, 22050).mul(0.1).clamp(-1, 1)]
with mock.patch.multiple(torch, randn=noise, randn_like=lambda x: noise(x.shape).to(x)):
    sizes = {"num_autoregressive_samples": 2, "max_mel_tokens": 6, "diffusion_iterations": 3}
    wave = tts.tts("Hello there.", voice, top_k=1, use_deterministic_seed=0, verbose=False, **sizes)
torch.save((wave, sorted(devices)), folder / "result")
