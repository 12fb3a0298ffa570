"""Turns the manifest's samples into arguments, and lays tensors out in memory in awkward ways."""

import functools
import importlib
import math
from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from torchgen.model import NativeFunction

from ..._manifest.schemas import Op

LAYOUTS = ("contiguous", "offset", "strided")

Call = tuple[tuple[Any, ...], dict[str, Any]]


def edge_values(dtype: torch.dtype) -> torch.Tensor:
    if dtype == torch.bool:
        return torch.tensor([False, True])
    if dtype.is_complex:  # on both sides of each branch cut; test_complex.py has infinities
        parts = torch.tensor([0, -0.0, 1e-4, 0.5, -1.5, 2], dtype=dtype.to_real())
        return torch.view_as_complex(torch.cartesian_prod(parts, parts))[8:]
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 31, 64, 100, limits.max // 3, limits.max - 1, limits.max]
        return torch.tensor(values + ([-1, -2, -7, -100, limits.min + 1] if limits.min else []), dtype=dtype)
    sizes = torch.tensor([0, 1e-4, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 9, 30, 200, 12345, math.inf], dtype=dtype)
    return torch.cat([sizes, -sizes, torch.tensor([math.nan], dtype=dtype)])


def arguments(sample: str, dtype: torch.dtype) -> Call:
    """Evaluates a sample, such as "t(5, 37), alpha=2", to (args, kwargs). docs/manifest.md lists the names."""
    generator = torch.Generator().manual_seed(len(sample))

    def t(*shape: int, low: Any = -4, high: Any = 4, dtype: torch.dtype = dtype) -> torch.Tensor:
        if dtype.is_floating_point or dtype.is_complex:
            wide, corner = (torch.complex128, low + low * 1j) if dtype.is_complex else (torch.float64, low)
            values: torch.Tensor = torch.rand(shape, generator=generator, dtype=wide) * (high - low) + corner
            return values.to(dtype)
        low = math.ceil(low if dtype.is_signed else max(low, 0))
        return torch.randint(low, max(low, 1) + 1 if dtype == torch.bool else high + 1, shape, generator=generator).to(
            dtype
        )

    def nonzero(*shape: int) -> torch.Tensor:
        values = t(*shape)
        return torch.where(values.to(torch.complex128).abs() < 0.25, torch.ones_like(values), values)

    names = {
        "t": t,
        "nonzero": nonzero,
        "mask": lambda *shape: t(*shape, dtype=torch.bool),
        "index": lambda size, *shape: t(*shape, low=0, high=size - 1, dtype=torch.int64),
        "edges": lambda: edge_values(dtype),
        "options": {"dtype": dtype, "device": torch.device("cpu")},
        "dtype": dtype,
        "wide": torch.promote_types(dtype, torch.float32),
        "torch": torch,
        "inf": math.inf,
        "nan": math.nan,
        "call": lambda *args, **kwargs: (args, kwargs),
    }
    call: Call = eval(f"call({sample})", names)
    return call


def is_expression(op: Op) -> bool:
    return op.entry.kernels[0].expr is not None


def is_sampled(op: Op) -> bool:
    """False where the CPU has no answer to compare with."""
    return bool(op.entry.samples or not op.entry.tested_in)


@functools.cache
def _imports(library: str) -> bool:
    try:
        importlib.import_module(library)
    except (ImportError, OSError, RuntimeError):  # the last two: it was built for another torch
        return False
    return True


def is_defined(op: Op) -> bool:
    """Imports the op's library, which has the CPU's kernel. False if that fails."""
    return not op.entry.library or _imports(op.entry.library)


def overload(function: NativeFunction) -> Any:
    name = function.func.name
    return getattr(getattr(getattr(torch.ops, function.namespace), str(name.name)), name.overload_name or "default")


def samples_of(op: Op, dtype: torch.dtype) -> list[tuple[str, Call]]:
    operands = op.operands(op.entry.kernels[-1]) if is_expression(op) else []
    defaults = [", ".join(["t(5, 37)"] * len(operands))]
    return [(sample, arguments(sample, dtype)) for sample in op.entry.samples or defaults]


def main_dtype(op: Op) -> torch.dtype:
    name = next(name for name in ("float32", "int32", *op.entry.dtypes) if name in op.entry.dtypes)
    dtype: torch.dtype = getattr(torch, name)
    return dtype


def lay_out(tensor: torch.Tensor, layout: str, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """`tensor`'s values on `device`, and the storage around them.

    "offset" rows are dense but unaligned, with gaps between them. "strided" also reverses the order of the
    dimensions in memory, and skips every other element.
    """
    if layout == "contiguous":
        placed = tensor.detach().to(device, copy=True)
        return placed, placed
    strides, step = [0] * tensor.dim(), 1 if layout == "offset" else 2
    for dim in reversed(range(tensor.dim())) if layout == "offset" else range(tensor.dim()):
        strides[dim], step = step, step * max(tensor.shape[dim], 1) + 1
    storage = torch.ones(step + 9, dtype=tensor.dtype)
    storage.as_strided(tensor.shape, strides, 3).copy_(tensor.detach())
    storage = storage.to(device)
    return storage.as_strided(tensor.shape, strides, 3), storage


def place(values: Any, layout: str, device: str) -> tuple[Any, list[torch.Tensor]]:
    """Moves nested arguments to `device`. Also returns each tensor's whole storage, to show stray writes."""
    storages = []

    def move(tensor: torch.Tensor) -> torch.Tensor:
        view, storage = lay_out(tensor, layout, device)
        storages.append(storage)
        return view

    moved = tree_map_only(torch.Tensor, move, values)
    return tree_map_only(torch.device, lambda _: torch.device(device), moved), storages
