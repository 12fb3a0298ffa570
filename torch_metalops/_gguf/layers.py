"""Layers whose weights are GGUF's blocks: uint8, with a row of blocks for each row of the matrix."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from . import ops


class PackedLinear(nn.Linear):
    """It is an `nn.Linear` so that PEFT will put an adapter beside it."""

    def __init__(self, blocks: Tensor, block_type: int, bias: nn.Parameter | None) -> None:
        super().__init__(ops.columns(blocks, block_type), len(blocks), bias=False, device="meta")
        self.weight, self.block_type = blocks, block_type
        self.register_parameter("bias", bias)

    def forward(self, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled("metalops"):
            x = x.to(torch.get_autocast_dtype("metalops"))
        result = ops.product(x.reshape(-1, x.shape[-1]), self.weight, self.block_type)
        if self.bias is not None:
            result = result + self.bias.to(result.dtype)
        return result.view(*x.shape[:-1], self.out_features)


class PackedEmbedding(nn.Embedding):
    """Its rows come out times `scale`, and in that buffer's dtype, which follows the model's."""

    scale: Tensor

    def __init__(self, blocks: nn.Parameter, block_type: int, scale: Tensor) -> None:
        super().__init__(len(blocks), ops.columns(blocks, block_type), device="meta")
        self.weight, self.block_type, self._scales = blocks, block_type, bool(scale != 1)
        self.register_buffer("scale", scale.to(blocks.device), persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        rows: Tensor = ops.rows(self.weight, ids, self.block_type, self.scale.dtype)
        return (rows * self.scale if self._scales else rows).view(*ids.shape, self.embedding_dim)


class PackedExperts(nn.Module):
    """Gated feed-forward networks, called as transformers calls its own experts. Each weight has them first."""

    def __init__(self, weights: list[tuple[nn.Parameter, int]], activation: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        (self.gate, self.up, self.down), self.block_types = zip(*weights, strict=True)
        self.act_fn = activation

    def forward(self, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
        ids, (gate_type, up_type, down_type) = top_k_index.int(), self.block_types
        gate = ops.product(hidden_states, self.gate, gate_type, ids)
        inner = self.act_fn(gate) * ops.product(hidden_states, self.up, up_type, ids)
        shares = ops.product(inner.flatten(0, 1), self.down, down_type, ids.reshape(-1, 1)).view(*ids.shape, -1)
        return (shares * top_k_weights[..., None]).sum(1).to(hidden_states.dtype)
