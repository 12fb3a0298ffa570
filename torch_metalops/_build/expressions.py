"""The C++ that picks one of an entry's `expr` kernels and maps it over an iterator."""

import json

from .._manifest import EVERY_DTYPE, Kernel
from .._manifest.schemas import Op

_CPP_DTYPES = {
    "bool": "Bool", "uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int", "int64": "Long",
    "float16": "Half", "bfloat16": "BFloat16", "float32": "Float", "float64": "Double",
    "uint16": "UInt16", "uint32": "UInt32", "uint64": "UInt64",
    "complex64": "ComplexFloat", "complex128": "ComplexDouble",
}  # fmt: skip


def literal(text: str) -> str:
    """Text as a C++ string: JSON's escapes are also C++'s."""
    return json.dumps(text)


def dtype_set(dtypes: tuple[str, ...]) -> str:
    if dtypes == EVERY_DTYPE:
        return "~DtypeSet{0}"
    return f"dtype_set({', '.join(f'c10::k{_CPP_DTYPES[dtype]}' for dtype in dtypes)})"


def _condition(op: Op, name: str, value: str | float | bool | None) -> str:
    kind = str(op.arguments[name].type)
    if value is None:
        return f"(!{name} || !{name}->defined())" if kind == "Tensor?" else f"!{name}"
    return f"{name}.equal({value})" if kind == "Scalar" else f"{name} == {json.dumps(value)}"


def functor(
    name: str, inputs: list[str], scalars: list[str], expression: str, fails: str | None = None, options: str = ""
) -> str:
    """Defines `functor`, a Slang struct that has the op's arguments as its fields."""
    lines = ["import lib.special;"] if "special::" in expression else []
    lines += ["struct Generated : IFunctor {", f"  T {', '.join(inputs + scalars)};"]
    lines += [f"  T apply() {{ return T({expression}); }}"]
    lines += [f"  override bool fails() {{ return {fails}; }}"] if fails else []
    code = ", ".join(map(literal, (name, "\n".join([*lines, "}"]))))
    fields = ", ".join(f"{{{', '.join(map(literal, names))}}}" for names in (inputs, scalars))
    return f"static const Functor functor(Functor::Generated{{{code}}}, {fields}, {{{options}}});"


def _branch(op: Op, kernel: Kernel) -> str:
    conditions = [f"contains({dtype_set(kernel.dtypes)}, dtype)"]
    conditions += [_condition(op, name, value) for name, value in kernel.when.items()]
    operands, scalars = op.operands(kernel), op.scalars(kernel)
    values = [f"*{name}" if op.arguments[name].type.is_nullable() else name for name in scalars]
    values = [
        f"ops::{op.entry.convert[name]}({value}, dtype)" if name in op.entry.convert else value
        for name, value in zip(scalars, values, strict=True)
    ]
    options = f".wide_scalars = {json.dumps(op.entry.wide_scalars)}"
    fault = ""
    if kernel.fails:
        fault = f"static const Fault fault{{Fault::Type::Runtime, {literal(f'{op.entry.op}: {kernel.message}')}}};"
        options = f".fault = &fault, {options}"
    return f"""
  if ({" && ".join(conditions)}) {{
    {fault}
    {functor(op.function.root_name, operands, scalars, kernel.expr or "", kernel.fails, options)}
    return map(iter, functor, {{{", ".join(f"c10::Scalar({value})" for value in values)}}});
  }}"""


def list_functor(name: str, expression: str) -> str:
    """Defines `functor`, for an `each`."""
    return functor(name, list("abcd"), [], expression)


def map_function(op: Op, name: str, parameters: str) -> str:
    """Defines `name(iter, parameters...)`. The first kernel whose dtypes and `when` match is the one that runs."""
    root = literal(op.function.root_name)
    choices = sorted({name for kernel in op.entry.kernels for name in kernel.when})
    # A valid choice may be undefined on complex numbers.
    computed = tuple(dict.fromkeys(d for kernel in op.entry.kernels for d in kernel.dtypes if "complex" not in d))
    refuse_choice = f"""
  TORCH_CHECK(!contains({dtype_set(computed)}, dtype), {root}, ": invalid value of {" or ".join(choices)}");"""
    return f"""
void {name}(const at::TensorIteratorBase& iter, {parameters}) {{
  const c10::ScalarType dtype = compute_dtype(iter);{"".join(_branch(op, k) for k in op.entry.kernels)}\
{refuse_choice if all(kernel.when for kernel in op.entry.kernels) else ""}
  throw_not_implemented({root}, dtype);
}}"""
