"""The tensors of a GGUF file, which go to the device one at a time."""

import os
import warnings
from typing import Any

import gguf
import numpy as np
import torch

from .ops import BLOCK_TYPES

_FLOATS = {
    gguf.GGMLQuantizationType.F32: torch.float32,
    gguf.GGMLQuantizationType.F16: torch.float16,
    gguf.GGMLQuantizationType.BF16: torch.bfloat16,
}


class File:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        try:
            # Copy on write, since PyTorch warns of an array that is read-only.
            reader = gguf.GGUFReader(path, "c")
            fields = [field for field in reader.fields.values() if field.types[:1] != [gguf.GGUFValueType.ARRAY]]
            self.metadata: dict[str, Any] = {field.name: field.contents() for field in fields}
        except (ValueError, IndexError, KeyError, OverflowError) as error:
            raise ValueError(f"{self.path} is not a GGUF file, or is cut short: {error}") from None
        if reader.byte_order != "I":
            raise ValueError(f"{self.path} is in another machine's byte order")
        self._tensors = {tensor.name: tensor for tensor in reader.tensors}
        self.shapes = {name: tuple(map(int, tensor.shape[::-1])) for name, tensor in self._tensors.items()}

    @property
    def float_dtype(self) -> torch.dtype | None:
        """That of its matrices, unless it is quantised."""
        types = {tensor.tensor_type for tensor in self._tensors.values()}
        return min((_FLOATS[each] for each in types), key=lambda dtype: dtype.itemsize) if types <= {*_FLOATS} else None

    def block_type(self, name: str) -> int | None:
        """None unless it has a decoder."""
        number = int(self._tensors[name].tensor_type)
        return number if number in BLOCK_TYPES else None

    def bytes_on_device(self, dtype: torch.dtype) -> int:
        tensors = self._tensors.items()
        return sum(int(t.n_bytes if self.block_type(name) else t.n_elements * dtype.itemsize) for name, t in tensors)

    def warn_of_widening(self) -> None:
        types = {t.tensor_type for name, t in self._tensors.items() if not self.block_type(name)} - {*_FLOATS}
        if names := ", ".join(sorted(each.name for each in types)):
            warnings.warn(
                f"metalops has no decoder for {names}, so those tensors of {self.path} are widened", stacklevel=4
            )

    def blocks(self, name: str) -> torch.Tensor:
        """A view of the file."""
        return torch.from_numpy(np.asarray(self._tensors[name].data))

    def values(self, name: str) -> torch.Tensor:
        tensor = self._tensors[name]
        if tensor.tensor_type in _FLOATS:
            return self.blocks(name).view(_FLOATS[tensor.tensor_type])
        return torch.from_numpy(gguf.dequantize(tensor.data, tensor.tensor_type))
