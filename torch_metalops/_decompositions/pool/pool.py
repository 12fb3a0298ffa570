"""The out= forms of adaptive average pooling, which PyTorch keeps apart from the ops that have kernels."""

import torch
from torch._prims_common.wrappers import _maybe_resize_out


def _write(out: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
    if (out.dtype, out.device) != (result.dtype, result.device):
        raise RuntimeError(f"Expected an output of {result.dtype} on {result.device}, not {out.dtype} on {out.device}")
    _maybe_resize_out(out, result.shape)
    return out.copy_(result)


def adaptive_average_out(self: torch.Tensor, output_size: list[int], *, out: torch.Tensor) -> torch.Tensor:
    pool = torch.ops.aten._adaptive_avg_pool2d if len(output_size) == 2 else torch.ops.aten._adaptive_avg_pool3d
    return _write(out, pool(self, output_size))


def adaptive_average_backward_out(grad: torch.Tensor, self: torch.Tensor, *, grad_input: torch.Tensor) -> torch.Tensor:
    return _write(grad_input, torch.ops.aten._adaptive_avg_pool3d_backward(grad, self))
