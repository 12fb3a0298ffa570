"""The kernel object that transformers' own GGUF loader asks for. Its names and parameters are transformers'."""

from typing import Any

import torch
from torch import Tensor

from . import ops


def supports(ggml_type: int) -> bool:
    return ggml_type in ops.BLOCK_TYPES


def mul_mat_vec(weight: Tensor, x: Tensor, ggml_type: int, out_features: int) -> Tensor:
    return ops.product(x, weight, ggml_type)


def mul_mat_id(blocks: Tensor, x: Tensor, ids: Tensor, ggml_type: int, out_features: int) -> Tensor:
    return ops.product(x, blocks, ggml_type, ids)


def dequantize_blocks(
    weight: Tensor, ggml_type: int, rows: int, cols: int, dtype: torch.dtype, indices: Tensor | None = None
) -> Tensor:
    return ops.rows(weight, indices, ggml_type, dtype)  # type: ignore[no-any-return]


def _unpack_matmul(layer: Any, flat: Tensor) -> Tensor:
    return ops.product(flat, layer.weight, layer.ggml_type)
