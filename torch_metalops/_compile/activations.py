"""GELU and its gradient as one scalar op each, with the manifest's formula, which is cheaper than Inductor's."""

from typing import Any

import torch
from torch._inductor import lowering
from torch._inductor.virtualized import ops

from .nodes import define_lowered
from .values import POINTWISE_ENTRIES, substituted

aten = torch.ops.aten

_OPS = (aten.gelu.default, aten.gelu_backward.default)


def formula_of(node: Any) -> str | None:
    """If it is one of them: its Slang, with a `{number}` for each operand."""
    if node.target not in _OPS:
        return None
    entry, dtype = POINTWISE_ENTRIES[node.target.overloadpacket.__name__], node.meta["val"].dtype
    when, name = {"approximate": node.kwargs.get("approximate", "none")}, str(dtype).removeprefix("torch.")
    kernel = next((kernel for kernel in entry.kernels if kernel.when == when and name in kernel.dtypes), None)
    places = {argument.name: f"{{{i}}}" for i, argument in enumerate(node.target._schema.arguments)}
    is_uniform = all(operand.meta["val"].dtype == dtype for operand in node.args)
    return substituted(str(kernel.expr), places, dtype) if kernel and is_uniform else None


def _lower(operands: list[Any], formula: str) -> Any:
    dtype = operands[0].get_dtype()
    compute = lowering.make_pointwise(lambda *values: ops.inline_asm_elementwise(*values, asm=formula, dtype=dtype))
    return compute(*lowering.broadcast_tensors(*operands))


_FORMULA = define_lowered(
    "formula(Tensor[] operands, str formula) -> Tensor", lambda operands, _: sum(operands), _lower
)


def lower_as_formula(node: Any) -> None:
    """If it is one of them."""
    if formula := formula_of(node):
        node.target, node.args, node.kwargs = _FORMULA, (list(node.args), formula), {}
