"""Gives jagged tensors the device's attention, on a padded batch.

Apart from CUDA's kernels, PyTorch has only a path through strided nested tensors.
"""

from typing import Any

import torch
import torch.nn.functional as F

from ._mechanism import Function, replaces


def _padded(x: Any, length: int) -> torch.Tensor:
    x = x.transpose(1, -2).contiguous()
    padded: torch.Tensor = x.to_padded_tensor(0.0, (x.shape[0], length, *x.shape[2:]))
    return padded.transpose(1, -2)


@replaces("torch.nested._internal.ops", "jagged_scaled_dot_product_attention")
def attend(
    original: Function, query: Any, key: Any, value: Any, attn_mask: Any = None, *args: Any, **kwargs: Any
) -> Any:
    operands = query, key, value
    is_jagged = all(x.is_nested and x._ragged_idx == x.dim() - 2 for x in operands)
    if query.device.type != "metalops" or not is_jagged or attn_mask is not None:
        return original(*operands, attn_mask, *args, **kwargs)
    if any(x.lengths() is not None for x in operands):
        raise ValueError("Attention on metalops takes jagged tensors without holes; call contiguous() on them first")
    options = dict(zip(("dropout_p", "is_causal", "scale", "enable_gqa"), args, strict=False)) | kwargs
    lengths, longest = key.offsets().diff(), key._get_max_seqlen()
    seen = (torch.arange(longest, device=key.device) < lengths[:, None]).view(-1, *[1] * (key.dim() - 2), longest)
    if options.get("is_causal") and key.offsets() is query.offsets():
        seen = None  # a query then sees no padding anyway
    elif options.pop("is_causal", False):
        seen = seen & seen.new_ones(query._get_max_seqlen(), longest).tril()
    padded = _padded(query, query._get_max_seqlen()), _padded(key, longest), _padded(value, longest)
    sums = F.scaled_dot_product_attention(*padded, seen, **options).transpose(1, -2)
    bounds = {"min_seqlen": query._maybe_min_seqlen, "max_seqlen": query._maybe_max_seqlen}
    from torch.nested._internal.nested_tensor import nested_from_padded  # this patch waits for that package

    return nested_from_padded(sums, query.offsets(), sum_S=query._values.shape[-2], **bounds).transpose(1, -2)
