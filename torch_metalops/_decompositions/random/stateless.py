"""Random numbers as a function of a key, with the CPU's bits. A key is a Philox seed and offset, as two uint64.

Splitting a key in n gives the 128-bit blocks at its next n offsets, so the other ops take their bits from that.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

_INT64_MIN = -(2**63)
_WORD = 2**32 - 1
# PyTorch refuses a wider range from 32 bits, for the bias of the remainder.
_MAX_RANGE_OF_A_WORD = 2**28


def _check_key(key: Tensor) -> None:
    torch._check(key.dtype == torch.uint64, lambda: f"a key must have dtype uint64, got {key.dtype}")
    torch._check(key.shape[-1:] == (2,), lambda: f"a key must have shape (*batch, 2), got shape {list(key.shape)}")


def fold_in(key: Tensor, data: int | Tensor) -> Tensor:
    _check_key(key)
    if isinstance(data, Tensor):
        torch._check(
            data.dtype in (torch.int64, torch.uint64) and data.numel() == 1, lambda: "data must be one 64-bit integer"
        )
        data = data.view(torch.int64).reshape(())
    moved = key.view(torch.int64).clone()
    moved[..., 1].add_(data)
    folded: Tensor = torch.ops.aten._philox_key_split(moved.view(torch.uint64), 1)[0]
    return folded


def _draw(self: Tensor, key: Tensor, convert: Callable[[Tensor], Tensor]) -> Tensor:
    """Values in the shape of `self`. `convert` makes them from the four words of each block, which are int64.

    A key serves a run of elements: those along the last dimensions, in which the keys' size is 1.
    """
    _check_key(key)
    batch = key.shape[:-1] if key.dim() > 1 else (1,) * self.dim()
    torch._check(
        len(batch) == self.dim() and all(size in (1, wanted) for size, wanted in zip(batch, self.shape, strict=True)),
        lambda: f"keys of shape {list(key.shape)} do not broadcast to an output of shape {list(self.shape)}",
    )
    if self.numel() == 0:
        return convert(key.new_empty(0, 4, dtype=torch.int64)).view(self.shape)
    outer = max((dim + 1 for dim, size in enumerate(batch) if size != 1), default=0)
    run, per_block = math.prod(self.shape[outer:]), 2 if self.element_size() == 8 else 4
    blocks = torch.ops.aten._philox_key_split(key.reshape(*batch[:outer], 2), -(-run // per_block))
    values = convert(blocks.view(torch.int32).movedim(0, -2).long() & _WORD).flatten(-2)[..., :run]
    return values.expand(*self.shape[:outer], run).reshape(self.shape)


def _joined(words: Tensor) -> Tensor:
    return words[..., ::2] << 32 | words[..., 1::2]


def _arithmetic_dtype(self: Tensor) -> torch.dtype:
    if self.dtype not in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
        raise NotImplementedError(f"cannot draw real numbers in {self.dtype}")
    return torch.promote_types(self.dtype, torch.float32)


def uniform_(self: Tensor, key: Tensor, low: float | Tensor = 0, high: float | Tensor = 1) -> Tensor:
    wide, steps = _arithmetic_dtype(self), round(2 / torch.finfo(self.dtype).eps)
    bits = _draw(self, key, _joined if wide == torch.float64 else lambda words: words)
    low, high = (_bound(bound, self) for bound in (low, high))
    return self.copy_(torch.addcmul(low.to(wide), (bits & steps - 1).to(wide) / steps, (high - low).to(wide)))


def _bound(bound: float | Tensor, self: Tensor) -> Tensor:
    if not isinstance(bound, Tensor):
        return self.new_full((), bound)
    torch._check(bound.is_floating_point(), lambda: f"a bound must be a floating point tensor, got {bound.dtype}")
    return bound.to(self.dtype).expand_as(self)


def normal_(self: Tensor, key: Tensor, mean: float = 0, std: float = 1) -> Tensor:
    wide = _arithmetic_dtype(self)

    def box_muller(words: Tensor) -> Tensor:
        parts = words.to(wide)
        if wide == torch.float64:
            unit = (parts[..., ::2] + (parts[..., 1::2] + 0.5) * 2**-32) * 2**-32
        else:
            unit = (parts + 0.5) * 2**-32
        radius, angle = (-2 * unit[..., ::2].log()).sqrt(), math.tau * unit[..., 1::2]
        return torch.stack([radius * angle.cos(), radius * angle.sin()], -1).flatten(-2)

    return self.copy_(_draw(self, key, box_muller) * std + mean)


def _signed(value: int) -> int:
    return (value - _INT64_MIN) % 2**64 + _INT64_MIN


def _unsigned_remainder(bits: Tensor, divisor: int) -> Tensor:
    """Takes int64 for uint64, in which there is no arithmetic."""
    if divisor < 2**63:  # the quotient of half the bits, doubled, is short by at most 1
        bits = bits - (bits >> 1 & ~_INT64_MIN) // divisor * 2 * divisor
    return bits.where(bits ^ _INT64_MIN < divisor + _INT64_MIN, bits - _signed(divisor))


def randint_(self: Tensor, key: Tensor, low: int | None = None, high: int | None = None) -> Tensor:
    if self.is_floating_point() or self.is_complex() or self.dtype == torch.bool:
        raise RuntimeError(f"cannot draw integers in {self.dtype}")
    limits = torch.iinfo(self.dtype)
    low = limits.min if low is None else low
    size = ((limits.max + 1 if high is None else high) - low) % 2 ** max(limits.bits, 32)
    torch._check(size != 0 or high is None, lambda: "the range [low, high) must not be empty")
    torch._check(
        limits.bits != 32 or size < _MAX_RANGE_OF_A_WORD or size.bit_count() == 1,
        lambda: f"a range of {size} is too large for {self.dtype}; draw int64",
    )
    bits = _draw(self, key, _joined if limits.bits == 64 else lambda words: words)
    return self.copy_(bits if size in (0, 2**limits.bits) else _unsigned_remainder(bits, size) + low)
