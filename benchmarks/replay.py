"""The row that replays a captured step. The baseline decodes eagerly with its ordinary cache, or else compiled."""

import functools
from typing import Any

import torch

from . import models
from .row import Call, Inputs, Row

_PROMPT = 16


def _decode(new: Inputs) -> Call:
    """The same work as the eager row, with the same token read back after each step."""
    if not new.compiles:
        return models._decode(new)
    import transformers

    model, tokens = models.gpt2(new), new.integers(50257, 1, 48)
    cache: Any = transformers.StaticCache(config=model.config, max_cache_len=tokens.shape[1])
    positions = torch.arange(tokens.shape[1], device=new.device)
    token, position = tokens[:, :1].clone(), positions[:1].clone()

    def forward(ids: torch.Tensor, at: torch.Tensor) -> torch.Tensor:
        # Given no mask, transformers would read the cache's length back to decide whether it needs one.
        mask = (positions <= at[:, None])[None, None]
        logits: torch.Tensor = model(ids, past_key_values=cache, position_ids=at[None], attention_mask=mask).logits
        return logits

    def captured() -> Call:
        module = torch.get_device_module(new.device)
        graph = module.Graph()
        with module.graph(graph):
            logits = forward(token, position)

        def replay() -> torch.Tensor:
            graph.replay()
            return logits

        return replay

    def compiled() -> Call:
        return functools.partial(torch.compile(forward, mode="reduce-overhead"), token, position)

    with torch.no_grad():
        forward(token, position)  # allocates the cache
        step = captured() if new.device == "metalops" else compiled()

    @torch.no_grad()
    def call() -> torch.Tensor:
        cache.reset()
        logits = forward(tokens[:, :_PROMPT], positions[:_PROMPT])
        for at in range(_PROMPT, tokens.shape[1]):
            logits[0, -1].argmax().item()
            token.copy_(tokens[:, at : at + 1])
            position.fill_(at)
            logits = step()
        return logits

    return call


ROWS = [Row("replay", "GPT-2 decode, 16-token prompt, 32 steps, static cache", torch.float16, _decode)]
