"""Times each tiling of the matrix product that fits this GPU."""

import functools
from dataclasses import dataclass

import torch
import torch.nn.functional as F

from ... import _C
from .timing import median_seconds, time_batch

# The product grows until it takes this long, so that it fills a large GPU and doesn't hold up a small one.
_SIDES, _ENOUGH_SECONDS = (256, 512, 1024, 2048, 4096), 0.02


@dataclass(frozen=True)
class Timing:
    tiling: str
    dtype: torch.dtype
    side: int
    flops: float = 0
    # Why it is ruled out, if it is.
    flaw: str = ""


def _operands(side: int, dtype: torch.dtype) -> list[torch.Tensor]:
    """Small whole numbers, whose product is the same in any order."""
    return list(torch.randint(-1, 2, (2, side, side), generator=torch.Generator().manual_seed(0)).to(dtype))


def _side(dtype: torch.dtype) -> int:
    """By other kernels than the timed ones, so that each of those is new when its turn comes."""
    for side in _SIDES:
        multiply = functools.partial(torch.mm, *torch.zeros(2, side, side, dtype=dtype, device="metalops"))
        multiply()
        if time_batch(multiply, "metalops") > _ENOUGH_SECONDS:
            break
    return side


def _time(dtype: torch.dtype, tilings: list[str]) -> list[Timing]:
    side = _side(dtype)
    a, b = _operands(side, dtype)
    want = F.linear(a.float(), b.float()).to(dtype)
    multiply = functools.partial(F.linear, a.to("metalops"), b.to("metalops"))
    timings = []
    for tiling in tilings:
        _C.use_tiling_speeds(dict.fromkeys(tilings, 0.0) | {tiling: 1.0})
        known = set(_C.compiled_kernels())
        if not multiply().cpu().equal(want):
            timings.append(Timing(tiling, dtype, side, flaw="WRONG"))
        elif any(spills for _, _, spills, _ in set(_C.compiled_kernels()) - known):
            timings.append(Timing(tiling, dtype, side, flaw="spills"))
        else:
            timings.append(Timing(tiling, dtype, side, 2 * side**3 / median_seconds(multiply, "metalops")))
    return timings


def time_tiers() -> list[list[Timing]]:
    """Those of float32, and those of float16 if it has a tier of its own."""
    by_tier = {tuple(_C.candidate_tilings(dtype)): dtype for dtype in (torch.float16, torch.float32)}
    return [_time(dtype, list(tilings)) for tilings, dtype in reversed(by_tier.items())]


def speeds(tiers: list[list[Timing]]) -> dict[str, float]:
    """Against each tier's best. A tier whose tilings all spill is left as it was."""
    bests = [(tier, max(timing.flops for timing in tier)) for tier in tiers]
    wrong = {timing.tiling: 0.0 for tier in tiers for timing in tier if timing.flaw == "WRONG"}
    return wrong | {timing.tiling: timing.flops / best for tier, best in bests if best for timing in tier}
