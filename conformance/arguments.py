"""A call's arguments, and copies of them on another device or in another layout."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.testing._internal.common_utils import noncontiguous_like
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

DEVICE = "metalops"


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def on_cpu(values: Any) -> Any:
    return tree_map_only(torch.Tensor, lambda t: t.detach().cpu().resolve_conj().resolve_neg(), values)


def with_gaps(tensor: torch.Tensor) -> torch.Tensor:
    spread: torch.Tensor = noncontiguous_like(tensor) if tensor.layout == torch.strided else tensor
    return spread


class Arguments(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @staticmethod
    def of(sample: Any) -> "Arguments":
        return Arguments((sample.input, *sample.args), sample.kwargs)

    def get(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)

    def map(self, function: Callable[[Any], Any]) -> "Arguments":
        return Arguments(*tree_map(function, (self.args, self.kwargs)))

    def noncontiguous(self) -> "Arguments":
        return self.map(lambda value: with_gaps(value) if isinstance(value, torch.Tensor) else value)

    def copied_to(self, device: str) -> "Arguments":
        """Copies whole storages, so that strides, offsets and overlaps between tensors are kept."""
        storages: dict[int, torch.UntypedStorage] = {}
        tensors: dict[int, torch.Tensor] = {}

        def copy_tensor(tensor: torch.Tensor) -> torch.Tensor:
            if tensor.layout != torch.strided:
                return tensor.detach().to(device, copy=True)
            storage = tensor.untyped_storage()
            if storage._cdata not in storages:
                content = torch.empty(0, dtype=torch.uint8).set_(storage)
                storages[storage._cdata] = content.to(device, copy=True).untyped_storage()
            copy = torch.empty(0, dtype=tensor.dtype, device=device)
            copy.set_(storages[storage._cdata], tensor.storage_offset(), tensor.shape, tensor.stride())
            copy = copy.conj() if tensor.is_conj() else copy
            return torch._neg_view(copy) if tensor.is_neg() else copy

        def copy(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                if id(value) not in tensors:
                    tensors[id(value)] = copy_tensor(value).requires_grad_(value.requires_grad)
                return tensors[id(value)]
            if isinstance(value, str | torch.device) and str(value) == "cpu":
                return type(value)(device)
            return value

        return self.map(copy)

    def __str__(self) -> str:
        def show(value: Any) -> Any:
            return f"{value.dtype}{list(value.shape)}" if isinstance(value, torch.Tensor) else value

        args, kwargs = self.map(show)
        text = ", ".join([*map(str, args), *(f"{name}={value}" for name, value in kwargs.items())])
        return text.replace("torch.", "").replace("'", "")
