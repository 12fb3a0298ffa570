"""Inductor's scalar ops and index expressions as Slang, with the manifest's expressions for the eager ops."""

import ctypes
import functools
import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy  # type: ignore[import-untyped]
import torch

from .. import _manifest
from .._api.shader import DTYPE_NAMES

_TYPES = {torch.bool: "bool", torch.int64: "int64_t", torch.float64: "double"}
_NARROW_INTEGERS = (torch.uint8, torch.int8, torch.int16)

POINTWISE_ENTRIES = {entry.op: entry for entry in _manifest.load(family=_manifest.COMPILED_FAMILY)}
# The ATen ops whose manifest entries also define Inductor's scalar op of the same name.
MANIFEST_OPS = {op.partition(".")[0]: entry for op, entry in POINTWISE_ENTRIES.items() if entry.compiled}
_SYNONYMS = {
    "truediv": "div", "div_rn": "div", "mul_rn": "mul", "mod": "remainder",
    "and_": "bitwise_and", "or_": "bitwise_or", "xor": "bitwise_xor",
}  # fmt: skip
# The scalar ops that no entry defines. ATen's `add` and `sub` differ: they scale their second operand.
_OWN = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "square": "{0} * {0}", "fma": "{0} * {1} + {2}", "identity": "{0}",
    "floordiv": "math::floorDivide({0}, {1})", "truncdiv": "math::truncDivide({0}, {1})",
    "isinf": "math::isInfinite({0})",
}  # fmt: skip
_PREDICATES = {"isinf", *(op for op, entry in MANIFEST_OPS.items() if entry.compiled == "boolean")}
# Sympy's functions, by class name, as the ops above.
_INDEX_OPS = {
    "Add": "add", "Mul": "mul", "Min": "minimum", "Max": "maximum", "Abs": "abs", "Identity": "identity",
    "FloorDiv": "floordiv", "CleanDiv": "floordiv", "Mod": "mod", "PythonMod": "mod",
    "Equality": "eq", "Unequality": "ne", "StrictLessThan": "lt", "LessThan": "le", "StrictGreaterThan": "gt",
    "GreaterThan": "ge", "And": "logical_and", "Or": "logical_or",
}  # fmt: skip
# Several times cheaper, where no operand is negative.
_UNSIGNED = {"FloorDiv": "{0} / {1}", "CleanDiv": "{0} / {1}", "ModularIndexing": "{0} / {1} % {2}"}


def slang_type(dtype: torch.dtype) -> str:
    """The type in which a kernel holds a value."""
    return _TYPES.get(dtype, "float" if dtype.is_floating_point else "int")


@dataclass(frozen=True)
class Value:
    text: str
    dtype: torch.dtype
    narrow: str | None = None  # the same number as an `int`, for an int64 that is known to fit one

    def __str__(self) -> str:
        return self.text

    @property
    def number(self) -> str:
        """As an INumber, which bool is not."""
        return f"int({self})" if self.dtype == torch.bool else self.text


def _from_manifest(entry: _manifest.Entry, dtype: torch.dtype, operands: tuple[str, ...]) -> str:
    # Inductor may apply an op to a dtype that ATen's refuses, such as `abs` to a bool. The last kernel is general.
    name = str(dtype).removeprefix("torch.")
    kernel = next((kernel for kernel in entry.kernels if name in kernel.dtypes), entry.kernels[-1])
    packet, _, overload = entry.op.partition(".")
    arguments = getattr(getattr(torch.ops.aten, packet), overload or "default")._schema.arguments
    meanings = {argument.name: operand for argument, operand in zip(arguments, operands, strict=True)}
    return substituted(str(kernel.expr), meanings, dtype)


def substituted(expression: str, meanings: dict[str, str], dtype: torch.dtype) -> str:
    meanings = meanings | {"T": slang_type(dtype)}
    return re.sub(r"(?<!::)\b\w+", lambda word: meanings.get(word[0], word[0]), expression)


def formula(op: str, dtype: torch.dtype, *operands: str) -> str:
    if op == "isinf" and not dtype.is_floating_point:
        return "false"
    if op in _OWN:
        return _OWN[op].format(*operands)
    return _from_manifest(MANIFEST_OPS[_SYNONYMS.get(op, op)], dtype, operands)


class Values:
    """The part of an Inductor ops handler that touches no memory."""

    hidden_zero = "uint(args.threads >> 32)"

    def let(self, text: str, dtype: torch.dtype) -> Value:
        raise NotImplementedError

    def symbol(self, expression: sympy.Expr, dtype: torch.dtype) -> Value | None:
        """The value of a coordinate, or of an expression that the host computes."""
        raise NotImplementedError

    def __getattr__(self, op: str) -> Callable[..., Value]:
        if op not in _OWN and _SYNONYMS.get(op, op) not in MANIFEST_OPS:
            raise AttributeError(f"metalops generates no code for Inductor's op '{op}'")
        return functools.partial(self._apply, op)

    def _promote(self, operands: tuple[Any, ...]) -> list[Value]:
        dtype = functools.reduce(torch.promote_types, (x.dtype for x in operands if isinstance(x, Value)))
        return [self._widen(x, dtype) if isinstance(x, Value) else self.constant(x, dtype) for x in operands]

    def _widen(self, x: Value, dtype: torch.dtype) -> Value:
        if slang_type(x.dtype) == slang_type(dtype):
            return Value(x.text, dtype, x.narrow)
        if slang_type(x.dtype) == "int" and dtype == torch.int64:
            return Value(f"int64_t.of(int({x}))", dtype, x.text)
        return Value(f"{slang_type(dtype)}({x})", dtype)

    def _apply(self, op: str, *operands: Any) -> Value:
        values = self._promote(operands)
        dtype = values[0].dtype
        # Comparing in 32 bits is faster.
        narrow = op in _PREDICATES and all(value.narrow for value in values)
        text = formula(op, dtype, *((narrow and value.narrow) or value.number for value in values))
        if op in _PREDICATES:
            return self.let(text, torch.bool)
        if dtype == torch.bool:
            return self.let(f"bool({text})", dtype)
        if dtype == torch.int64:
            return self.let(f"int64_t.of({text})", dtype)  # a formula may give an `int`: see `widen` in dtype.slang
        return self.let(f"roundTo<{DTYPE_NAMES[dtype]}>({text})" if dtype in _NARROW_INTEGERS else text, dtype)

    def constant(self, value: Any, dtype: torch.dtype) -> Value:
        if dtype == torch.bool:
            return Value("true" if value else "false", dtype)
        if dtype.is_floating_point and value == 0:
            # A zero that no compiler can see, or it would fold NaN * 0 and -0.0 + 0.
            zero = self.let(f"asfloat({self.hidden_zero})", torch.float32)
            return self._widen(self.neg(zero) if math.copysign(1, value) < 0 else zero, dtype)
        if dtype == torch.float64:
            return self.let(f"double.fromBits({int.from_bytes(struct.pack('>d', value), 'big'):#x}ull)", dtype)
        if dtype.is_floating_point:
            bits = _float32_bits(float(value))
            return self.let(f"asfloat({bits:#x}u)", dtype)
        limits = torch.iinfo(dtype)
        wrapped = (int(value) - limits.min) % 2**limits.bits + limits.min
        if abs(wrapped) < 2**31:
            return self._widen(Value(f"({wrapped})" if wrapped < 0 else str(wrapped), torch.int32), dtype)
        return Value(f"{slang_type(dtype)}({wrapped % 2**64:#x}ull)", dtype)

    def to_dtype(self, x: Value, dtype: torch.dtype, src_dtype: Any = None, use_compute_types: bool = True) -> Value:
        if dtype == torch.bool:
            return self.let(f"!({x.number} == 0)", dtype)
        if x.dtype == torch.int64 and dtype in (torch.float32, torch.float64):
            return self.add(self._widen(x, dtype), 0)  # or Mesa would drop a trip there and back
        if dtype.itemsize >= 4:
            return self._widen(x, dtype)
        return self.let(f"roundTo<{DTYPE_NAMES[dtype]}>({x.number})", dtype)

    def inline_asm_elementwise(self, *operands: Value, asm: str, dtype: torch.dtype, **_: Any) -> Value:
        """Inductor's op for a formula in the target's own language."""
        return self.let(asm.format(*operands), dtype)

    def where(self, condition: Value, *choices: Any) -> Value:
        yes, no = self._promote(choices)
        return self.let(f"{self._widen(condition, torch.bool)} ? {yes} : {no}", yes.dtype)

    def evaluate(self, expression: Any, dtype: torch.dtype = torch.int32) -> Value:
        """A sympy expression, with its integers computed in `dtype`."""
        expression = sympy.sympify(expression)
        if expression.is_number:
            expression = expression.expand(identity=True)  # `cat` wraps its offsets, which hides that they are integers
        if expression.is_Integer:
            return self.constant(int(expression), dtype)
        if expression.is_number:
            return self.constant(float(expression), torch.float32)
        if (known := self.symbol(expression, dtype)) is not None:
            return self._widen(known, dtype) if expression.is_integer else known
        kind, parts = type(expression).__name__, expression.args
        if kind == "Pow":
            return functools.reduce(self.mul, [self.evaluate(parts[0], dtype)] * int(parts[1]))
        values = [self.evaluate(part, dtype) for part in parts]
        if kind == "Where":
            return self.where(*values)
        if kind in _UNSIGNED and parts[0].is_nonnegative and all(part.is_positive for part in parts[1:]):
            unsigned = (f"u{slang_type(dtype)}({value})" for value in values)
            return self.let(_UNSIGNED[kind].format(*unsigned), dtype)
        if kind == "ModularIndexing":
            return self.mod(self.floordiv(values[0], values[1]), values[2])
        if kind == "ToFloat":
            return self._widen(values[0], torch.float32)
        op = getattr(self, _INDEX_OPS[kind])
        return op(values[0]) if len(values) == 1 else functools.reduce(op, values)


def _float32_bits(value: float) -> int:
    """By a C cast, which overflows to infinity where `struct` would raise."""
    return int.from_bytes(struct.pack(">f", ctypes.c_float(value).value), "big")
