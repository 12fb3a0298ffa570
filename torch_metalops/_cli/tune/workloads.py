"""A copy, products and small models, each timed on the GPU and on the CPU."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import nn

from .timing import median_seconds

# Of the result's norm, beside the CPU's in float32.
_TOLERANCES = {torch.float32: 1e-3, torch.float16: 1e-2}


@dataclass(frozen=True)
class Workload:
    name: str
    module: nn.Module
    input: torch.Tensor
    dtype: torch.dtype = torch.float32
    trains: bool = False
    # The unit of its rate, and how many of them one call is. Without, its time is shown.
    rate: tuple[str, float] | None = None

    def _call(self, device: str, dtype: torch.dtype) -> Callable[[], torch.Tensor]:
        module, x = copy.deepcopy(self.module).to(device, dtype).train(self.trains), self.input.to(device, dtype)
        if not self.trains:
            return torch.no_grad()(lambda: module(x))
        return lambda: torch.autograd.grad(module(x).tanh().sum(), [*module.parameters()])[0]

    def _show(self, seconds: float) -> str:
        return f"{self.rate[1] / seconds:,.1f} {self.rate[0]}" if self.rate else f"{seconds * 1e3:,.2f} ms"

    def measure(self) -> tuple[str, str, str, str]:
        """A row of the report: the name, the GPU's figure, the CPU's, and their ratio if the results agree."""
        ours, theirs = self._call("metalops", self.dtype), self._call("cpu", torch.float32)
        got, want = ours().float().cpu(), theirs()
        gpu, cpu = median_seconds(ours, "metalops"), median_seconds(theirs, "cpu")
        agrees = (got - want).norm() <= _TOLERANCES[self.dtype] * want.norm()
        return self.name, self._show(gpu), self._show(cpu), f"{cpu / gpu:.2f}x" if agrees else "WRONG"


def _convolutions(width: int) -> nn.Module:
    blocks = [(nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width), nn.SiLU()) for _ in range(4)]
    return nn.Sequential(nn.Conv2d(3, width, 4, stride=4), *(layer for block in blocks for layer in block))


def _transformer(width: int) -> nn.Module:
    layers = (nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0, "gelu", batch_first=True) for _ in range(2))
    return nn.Sequential(*layers)


def workloads(side: int) -> Iterator[Workload]:
    """`side` is that of a product that fills the GPU. Below 1,024, the models shrink too."""
    torch.manual_seed(0)
    width = min(side, 1024) // 2
    x = torch.randn(16 * width, 16 * width)
    yield Workload(
        f"bandwidth: relu of {x.nbytes >> 20} MiB", nn.ReLU(inplace=True), x, rate=("GB/s", 2 * x.nbytes / 1e9)
    )
    linear, x = nn.Linear(side, side, bias=False), torch.randn(side, side)
    for dtype in (torch.float32, torch.float16):
        name = f"matmul of {side}, {str(dtype).removeprefix('torch.')}"
        yield Workload(name, linear, x, dtype, rate=("GFLOP/s", 2 * side**3 / 1e9))
    images, tokens = torch.randn(width // 64, 3, 128, 128), torch.randn(2, width, width)
    yield Workload(f"5 convolutions, {width // 4} channels", _convolutions(width // 4), images)
    yield Workload(f"2 transformer layers of {width}, float16", _transformer(width), tokens, torch.float16)
    yield Workload(f"2 transformer layers of {width}, with gradients", _transformer(width), tokens, trains=True)
