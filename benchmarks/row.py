"""What a row of the benchmark is, and inputs that are the same on every device."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

Call = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Inputs:
    device: str
    dtype: torch.dtype
    compiles: bool = False  # whether the rows about compiling do so on this device

    def __call__(self, *shape: int, scale: float = 1, start: int = 0) -> torch.Tensor:
        pool, count = _pool(self.device), math.prod(shape)
        start %= len(pool)
        values = pool.repeat(-(-(start + count) // len(pool)))[start : start + count]
        return (values * scale).to(self.dtype).view(shape)

    def integers(self, limit: int, *shape: int) -> torch.Tensor:
        return torch.randint(limit, shape, generator=torch.Generator().manual_seed(0)).to(self.device)


@functools.cache
def _pool(device: str) -> torch.Tensor:
    """Its length is prime, so that no two rows of a tensor are alike."""
    return torch.randn(1_000_003, generator=torch.Generator().manual_seed(0)).to(device)


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    dtype: torch.dtype
    prepare: Callable[[Inputs], Call]
    # For a row that is bound by memory: the elements that must be read, from the count of those written.
    reads: Callable[[int], float] | None = None
    floor: float = 0  # the least share of CUDA's speed that it should have
    checked_on_cpu: bool = False  # where CUDA's own result is too far from the exact one

    @property
    def label(self) -> str:
        return f"{self.group} | {self.name} | {str(self.dtype).removeprefix('torch.')}"
