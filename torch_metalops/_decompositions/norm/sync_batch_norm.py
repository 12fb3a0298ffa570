"""The steps of `nn.SyncBatchNorm`, between which its processes exchange sums. Statistics are float32 for half types."""

import torch
from torch import Tensor

from ..precision import widened

_Pair = tuple[Tensor, Tensor]


def _other_dims(x: Tensor) -> list[int]:
    torch._check(x.dim() >= 2, lambda: f"batch norm expects at least 2 dimensions, but got {x.dim()}")
    return [0, *range(2, x.dim())]


def _by_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.reshape(x.shape[1], *[1] * (x.dim() - 2))


def stats(x: Tensor, eps: float) -> _Pair:
    variance, mean = torch.var_mean(widened(x), _other_dims(x), correction=0)
    return mean, (variance + eps).rsqrt()


def gather_stats(
    x: Tensor,
    means: Tensor,
    invstds: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor | int,
) -> _Pair:
    """Joins the statistics in each row, and moves the running ones towards them."""
    counts = counts.to(means.dtype) if isinstance(counts, Tensor) else means.new_full([len(means)], counts)
    total = counts.sum()
    shares = (counts / total)[:, None]
    mean = (shares * means).sum(0)
    variance = (shares * (invstds.pow(-2) - eps + (means - mean).square())).sum(0)
    for running, new in (running_mean, mean), (running_var, variance * total / (total - 1)):
        if running is not None:
            running.copy_(running.to(new.dtype).lerp(new, momentum))
    return mean, (variance + eps).rsqrt()


def normalize(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, invstd: Tensor, eps: float
) -> Tensor:
    result = (x - _by_channel(mean, x)) * _by_channel(invstd if weight is None else invstd * weight, x)
    return (result if bias is None else result.add_(_by_channel(bias, x))).to(x.dtype)


def backward_sums(
    grad: Tensor, x: Tensor, mean: Tensor, invstd: Tensor, weight: Tensor | None, *wanted: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The two sums that the input's gradient needs, then the gradients of the weight and the bias."""
    total = grad.sum(_other_dims(x), dtype=mean.dtype)
    moment = (grad * (x - _by_channel(mean, x))).sum(_other_dims(x))
    dtype = (x if weight is None else weight).dtype
    return total, moment, (moment * invstd).to(dtype), total.to(dtype, copy=True)


def backward(
    grad: Tensor,
    x: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    total: Tensor,
    moment: Tensor,
    counts: Tensor,
) -> Tensor:
    count = counts.sum()
    explained = (x - _by_channel(mean, x)) * _by_channel(moment * invstd.square() / count, x)
    rest = grad - _by_channel(total / count, x) - explained
    return (rest * _by_channel(invstd if weight is None else invstd * weight, x)).to(x.dtype)
