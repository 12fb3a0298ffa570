"""What torch.nn's transformer modules call when they need no gradients, and the CPU's own attention op."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..precision import widened

_KEY_PADDING = 1  # the mask_type of a (batch, key) mask


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim: int,
    num_head: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    if query is key and key is value:
        projected = F.linear(query, qkv_weight, qkv_bias).chunk(3, -1)
    else:
        projected = tuple(map(F.linear, (query, key, value), qkv_weight.chunk(3), qkv_bias.chunk(3)))
    q, k, v = (t.unflatten(-1, (num_head, embed_dim // num_head)).transpose(1, 2) for t in projected)
    if mask is not None:
        # As on the CPU, every nonzero element hides its key.
        mask = (mask[:, None, None] if mask_type == _KEY_PADDING and mask.dim() == 2 else mask).bool()

    weights = None
    if need_weights:
        scores = (q / math.sqrt(q.shape[-1])) @ k.mT
        weights = (scores if mask is None else scores.masked_fill(mask, -math.inf)).softmax(-1)
        attended = weights @ v
        weights = weights.mean(1) if average_attn_weights else weights
    else:
        attended = F.scaled_dot_product_attention(q, k, v, None if mask is None else ~mask)
    return F.linear(attended.transpose(1, 2).flatten(2), proj_weight, proj_bias), weights


def encoder_layer(
    src: Tensor,
    embed_dim: int,
    num_heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    norm_weight_1: Tensor,
    norm_bias_1: Tensor,
    norm_weight_2: Tensor,
    norm_bias_2: Tensor,
    ffn_weight_1: Tensor,
    ffn_bias_1: Tensor,
    ffn_weight_2: Tensor,
    ffn_bias_2: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(x: Tensor) -> Tensor:
        parameters = qkv_weight, qkv_bias, proj_weight, proj_bias
        return multi_head_attention(x, x, x, embed_dim, num_heads, *parameters, mask, False, False, mask_type)[0]

    def feed_forward(x: Tensor) -> Tensor:
        hidden = F.linear(x, ffn_weight_1, ffn_bias_1)
        return F.linear(F.gelu(hidden) if use_gelu else torch.relu(hidden), ffn_weight_2, ffn_bias_2)

    x = src
    for block, weight, bias in (attend, norm_weight_1, norm_bias_1), (feed_forward, norm_weight_2, norm_bias_2):
        if norm_first:
            x = x + block(F.layer_norm(x, [embed_dim], weight, bias, eps))
        else:
            x = F.layer_norm(x + block(x), [embed_dim], weight, bias, eps)
    return x


def can_nest(t: Tensor, mask: Tensor) -> bool:
    """The device has no nested tensors. Saying no keeps `nn.TransformerEncoder` on its padded path."""
    return False


def _per_query_head(shared: Tensor, query: Tensor) -> Tensor:
    return widened(shared).repeat_interleave(query.shape[1] // shared.shape[1], 1)


def _scores(query: Tensor, key: Tensor, is_causal: bool, mask: Tensor | None, scale: float) -> Tensor:
    scores = widened(query) @ _per_query_head(key, query).mT * scale
    if is_causal:
        scores.masked_fill_(scores.new_ones(scores.shape[-2:], dtype=torch.bool).triu(1), -math.inf)
    return scores if mask is None else scores.add_(mask)


def flash_for_cpu(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    """The result, and each query's logsumexp. Both are 0 for a query that sees no key."""
    torch._check(dropout_p == 0, lambda: "flash attention for the CPU has no dropout")
    torch._check(
        all(t.dim() == 4 and t.shape[3] == query.shape[3] for t in (query, key, value)) and query.is_floating_point(),
        lambda: "flash attention for the CPU takes 4-D floating point inputs with one head size",
    )
    torch._check(
        attn_mask is None or attn_mask.dtype in (torch.float32, query.dtype),
        lambda: "the attention mask must be float32, or have the query's dtype",
    )
    scores = _scores(query, key, is_causal, attn_mask, query.shape[3] ** -0.5 if scale is None else scale)
    logsumexp = scores.logsumexp(-1).nan_to_num(math.nan, math.inf, 0)
    result = (scores - logsumexp[..., None]).exp() @ _per_query_head(value, query)
    return torch.empty_like(query).copy_(result), logsumexp.mT.contiguous().mT


def flash_for_cpu_backward(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    logsumexp: Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    grad, scale = widened(grad), query.shape[3] ** -0.5 if scale is None else scale
    weights = (_scores(query, key, is_causal, attn_mask, scale) - logsumexp[..., None]).exp()
    # The rounding of a large logsumexp would keep the gradient of a dominant score from cancelling.
    weights /= weights.sum(-1, keepdim=True).clamp_min(torch.finfo(weights.dtype).tiny)
    of_weights = grad @ _per_query_head(value, query).mT
    of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdim=True)) * scale
    by_head = of_scores @ _per_query_head(key, query), of_scores.mT @ widened(query), weights.mT @ grad
    return tuple(
        each.unflatten(1, (t.shape[1], -1)).sum(2).to(t.dtype).transpose(1, 2).contiguous().transpose(1, 2)
        for each, t in zip(by_head, (query, key, value), strict=True)
    )
