"""Decodes tokens at the GPU's own speed: a step is compiled, captured once, and replayed ahead of the reader."""

import collections
import inspect
import itertools
import math
from collections.abc import Generator
from typing import Any

import torch
from transformers.cache_utils import Cache, StaticLayer

# Steps that are queued while the host reads a token.
STEPS_AHEAD = 3
# Tokens less likely than this share of the likeliest are never drawn.
MIN_P = 0.05


class Decoder:
    def __init__(self, model: Any, context: int, temperature: float) -> None:
        self._model, self._context, self._temperature = model, context, temperature
        # A sliding layer would count its tokens on the host. The masks still keep each layer to its window.
        self._layers = [StaticLayer(context) for _ in range(model.config.num_hidden_layers)]
        # The argument was formerly named past_key_values.
        name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        self._options = {name: Cache(layers=[*self._layers]), "logits_to_keep": 1}
        self._cached: list[int] = []
        self._token = torch.zeros(1, 1, dtype=torch.long, device=model.device)
        self._step(self._token)  # which makes the cache
        step = torch.compile(self._step, backend="metalops", fullgraph=True, dynamic=False)
        step(self._token)
        self._graph = torch.metalops.Graph()
        with torch.metalops.graph(self._graph):
            step(self._token)

    @torch.no_grad()
    def _step(self, tokens: torch.Tensor) -> None:
        scores = self._model(tokens, **self._options).logits[:, -1].float()
        if self._temperature:
            scores = (scores - scores.amax()) / self._temperature
            scores = (scores - torch.empty_like(scores).exponential_().log()).where(scores > math.log(MIN_P), -math.inf)
        self._token.copy_(scores.argmax(-1, keepdim=True))

    def _prefill(self, prompt: list[int]) -> None:
        """Of what follows the part that is cached already."""
        same = (a == b for a, b in zip(self._cached, prompt[:-1], strict=False))
        kept = sum(itertools.takewhile(bool, same))
        for layer in self._layers:
            layer.cumulative_length.fill_(kept)
        self._step(torch.tensor([prompt[kept:]], device=self._token.device))
        self._cached = [*prompt]

    def tokens(self, prompt: list[int]) -> Generator[int, None, None]:
        """Until the context is full, or the caller stops."""
        room = self._context - len(prompt)
        if room < 1 or not prompt:
            raise ValueError(f"a prompt of {len(prompt)} tokens leaves no room in a context of {self._context}")
        self._prefill(prompt)
        received = torch.empty(room, dtype=torch.long).pin_memory()
        arrivals: collections.deque[Any] = collections.deque()
        for place in range(room + STEPS_AHEAD):
            if place < room:
                received[place].copy_(self._token[0, 0], non_blocking=True)
                arrivals.append(torch.metalops.current_stream().record_event())
                self._graph.replay()
            if place >= STEPS_AHEAD:
                arrivals.popleft().synchronize()
                self._cached.append(int(received[place - STEPS_AHEAD]))
                yield self._cached[-1]
