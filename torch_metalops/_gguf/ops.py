"""Defines the ops on GGUF's blocks, whose kernels yaml/packed/gguf.yaml names. `type` is a block type's number."""

from typing import Any

import torch
from torch import Tensor

# Those with a decoder: the elements in a block, and its bytes.
BLOCK_TYPES = {
    2: (32, 18), 3: (32, 20), 6: (32, 22), 7: (32, 24), 8: (32, 34), 10: (256, 84), 11: (256, 110), 12: (256, 144),
    13: (256, 176), 14: (256, 210), 20: (32, 18), 23: (256, 136), 39: (32, 17),
}  # fmt: skip

_LIBRARY = torch.library.Library("torch_metalops", "FRAGMENT")


def columns(blocks: Tensor, block_type: int) -> int:
    length, size = BLOCK_TYPES[block_type]
    return blocks.shape[-1] // size * length


def _define(schema: str, meta: Any) -> Any:
    name = _LIBRARY.define(schema)
    _LIBRARY.impl(name, meta, "Meta")
    return getattr(torch.ops.torch_metalops, name).default


_linear = _define(
    "_gguf_linear(Tensor x, Tensor blocks, int type) -> Tensor",
    lambda x, blocks, _: x.new_empty(x.shape[0], blocks.shape[0]),
)
_linear_backward = _define(
    "_gguf_linear_backward(Tensor grad, Tensor blocks, int type) -> Tensor",
    lambda grad, *weight: grad.new_empty(grad.shape[0], columns(*weight)),
)
_routed = _define(
    "_gguf_routed(Tensor x, Tensor blocks, Tensor ids, int type, bool transposed) -> Tensor",
    lambda x, blocks, ids, kind, forward: x.new_empty(
        *ids.shape, blocks.shape[1] if forward else columns(blocks, kind)
    ),
)
rows = _define(
    "_gguf_rows(Tensor blocks, Tensor? indices, int type, ScalarType dtype) -> Tensor",
    lambda blocks, indices, kind, dtype: blocks.new_empty(
        blocks.shape[0] if indices is None else indices.numel(), columns(blocks, kind), dtype=dtype
    ),
)


def _product(x: Tensor, blocks: Tensor, ids: Tensor | None, block_type: int) -> Tensor:
    result: Tensor = _linear(x, blocks, block_type) if ids is None else _routed(x, blocks, ids, block_type, True)
    return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, blocks: Tensor, ids: Tensor | None, block_type: int) -> Tensor:
        context.save_for_backward(blocks, ids)
        context.block_type = block_type
        return _product(x, blocks, ids, block_type)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        blocks, ids = context.saved_tensors
        if ids is None:
            return _linear_backward(grad, blocks, context.block_type), None, None, None
        shares = _routed(grad.flatten(0, 1), blocks, ids.reshape(-1, 1), context.block_type, False)
        return shares.unflatten(0, ids.shape).sum((1, 2)), None, None, None


def product(x: Tensor, blocks: Tensor, block_type: int, ids: Tensor | None = None) -> Tensor:
    """x @ weight.T for a matrix x. With `ids`, each row of x goes through the experts that its row of them names."""
    apply: Any = _Product.apply if x.requires_grad and torch.is_grad_enabled() else _product
    return apply(x, blocks, ids, block_type)  # type: ignore[no-any-return]
