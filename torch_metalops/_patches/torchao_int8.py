"""Has torchao multiply by its int8 weights as they are, where it would widen each at every call."""

from typing import Any

import torch
from torch.nn.functional import linear

from ._mechanism import on_import


def _is_plain(x: Any, weight: Any) -> bool:
    """Weights alone are quantised, by row. The packed product has no gradient."""
    if type(x) is not torch.Tensor and not torch.compiler.is_compiling():
        return False
    by_row = weight.dim() == 2 and list(weight.block_size) == [1, weight.shape[1]]
    untouched = weight.act_quant_kwargs is None and getattr(weight, "act_pre_scale", None) is None
    needs_gradient = x.requires_grad and torch.is_grad_enabled()
    is_narrow = x.dtype in (torch.float16, torch.bfloat16, torch.float32) and not torch.is_autocast_enabled("metalops")
    return bool(x.device.type == "metalops" and by_row and untouched and is_narrow and not needs_gradient)


@on_import("torchao.quantization.quantize_.workflows.int8.int8_tensor")
def multiply_packed(module: Any) -> None:
    subclass = module.Int8Tensor
    original = subclass._TORCH_FN_TABLE[subclass][linear]

    def packed_linear(function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        padded: list[Any] = [*arguments, None, None]
        x, weight, bias = padded[:3]
        if keywords or not isinstance(weight, subclass) or not _is_plain(x, weight):
            return original(function, types, arguments, keywords)
        result = torch._weight_int8pack_mm(x.reshape(-1, x.shape[-1]), weight.qdata, weight.scale.flatten().to(x.dtype))
        return (result if bias is None else result + bias.to(x.dtype)).view(*x.shape[:-1], len(weight))

    subclass.implements_torch_function(linear)(packed_linear)
