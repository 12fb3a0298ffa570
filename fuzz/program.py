"""A program as Python source, which is also how a failure is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_NARROW = (torch.float16, torch.bfloat16, torch.float32, torch.complex64)


class WideCasts(TorchFunctionMode):
    """For a run in float64. A cast still rounds its operand, but neither the arithmetic after it nor its gradient."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        result = function(*arguments, **keywords or {})
        if function is not torch.Tensor.to or arguments[-1] not in _NARROW:
            return result
        wide = arguments[0].to(torch.promote_types(result.dtype, torch.float64))
        return result.detach().to(wide.dtype) - (wide.detach() - wide)


@dataclass(frozen=True)
class Step:
    # The variable that it assigns. A step that writes in place has none.
    result: str
    expression: str
    # One that writes in place writes to the first.
    operands: tuple[str, ...]
    # Its result depends on how it is computed.
    rounds: bool = False
    # The least change in an operand may change its result, or its gradient, a lot.
    jumps: bool = False

    def source(self) -> str:
        return f"{self.result} = {self.expression}" if self.result else self.expression


@dataclass(frozen=True)
class Input:
    name: str
    storage: int
    # Follows the name of a flat storage, and may use `rows` and `columns`.
    view: str


def numbers(count: int, seed: int, dtype: torch.dtype) -> torch.Tensor:
    """Small multiples of 1/2, or whole numbers that reach the ends of a narrow integer type."""
    steps = torch.randint(-6, 7, (2, count), generator=torch.Generator().manual_seed(seed))
    if dtype.is_floating_point or dtype.is_complex:
        return ((steps[0] + 1j * steps[1] if dtype.is_complex else steps[0]) / 2).to(dtype)
    return steps[0] > 0 if dtype == torch.bool else (steps[0] * (1 + 20 * (steps[1] > 4))).to(dtype)


@dataclass(frozen=True)
class Program:
    rows: int
    columns: int
    dtypes: tuple[torch.dtype, ...]  # of the storages
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...] = ()
    outputs: tuple[str, ...] = ()
    gradients: bool = False
    frozen: int | None = None  # a storage that needs no gradient, as a module's buffer

    @property
    def storage_size(self) -> int:
        return 2 * self.rows * self.columns + 1

    def storages(self, first_seed: int = 0) -> list[torch.Tensor]:
        return [numbers(self.storage_size, first_seed + i, dtype) for i, dtype in enumerate(self.dtypes)]

    def arguments(self, storages: list[torch.Tensor]) -> dict[str, torch.Tensor]:
        names = {"torch": torch, "rows": self.rows, "columns": self.columns}
        return {each.name: eval(f"flat{each.view}", names | {"flat": storages[each.storage]}) for each in self.inputs}

    def _definition(self) -> str:
        lines = [*(step.source() for step in self.steps), f"return [{', '.join(self.outputs)}]"]
        return "\n    ".join([f"def program({', '.join(each.name for each in self.inputs)}):", *lines])

    def function(self) -> Callable[..., list[torch.Tensor]]:
        names: dict[str, Any] = {"torch": torch, "__name__": __name__}
        exec(self._definition(), names)
        function: Callable[..., list[torch.Tensor]] = names["program"]
        return function

    def __str__(self) -> str:
        note = "  # with gradients" + f", but none for flat{self.frozen}" * (self.frozen is not None)
        lines = [f"rows, columns = {self.rows}, {self.columns}" + note * self.gradients]
        for storage in sorted({each.storage for each in self.inputs}):
            lines.append(f"flat{storage} = numbers({self.storage_size}, {storage}, {self.dtypes[storage]})")
        lines += [f"{each.name} = flat{each.storage}{each.view}" for each in self.inputs]
        return "\n".join([*lines, self._definition()])
