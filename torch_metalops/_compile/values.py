"""Inductor's scalar ops and index expressions as Slang, with the functions that the eager ops use."""

import ctypes
import functools
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy  # type: ignore[import-untyped]
import torch

from .._api.shader import DTYPE_NAMES

_TYPES = {torch.bool: "bool", torch.int64: "int64_t", torch.float64: "double"}
_NARROW_INTEGERS = (torch.uint8, torch.int8, torch.int16)

_FUNCTIONS = """abs acos acosh asin asinh atan atan2 atanh cos cosh erf erfc erfinv exp exp2 expm1 fmod hypot log log10
    log1p log2 maximum minimum pow remainder rsqrt sigmoid sin sinh sqrt tan tanh ceil floor round trunc"""
# The result has the operands' common dtype.
_ARITHMETIC = {name: f"math::{name}({{all}})" for name in _FUNCTIONS.split()} | {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "square": "{0} * {0}", "neg": "0 - {0}",
    "truediv": "math::divide({all})", "div_rn": "math::divide({all})", "reciprocal": "math::divide({T}(1), {0})",
    "floordiv": "math::floorDivide({all})", "truncdiv": "math::truncDivide({all})", "mod": "math::remainder({all})",
    "fma": "{0} * {1} + {2}", "mul_rn": "{0} * {1}", "copysign": "math::copySign({all})",
    "relu": "math::maximum({0}, {T}(0))", "sign": "int({0} > 0) - int({0} < 0)", "identity": "{0}",
    "and_": "{0} & {1}", "or_": "{0} | {1}", "xor": "{0} ^ {1}",
    "bitwise_and": "{0} & {1}", "bitwise_or": "{0} | {1}", "bitwise_xor": "{0} ^ {1}", "bitwise_not": "~{0}",
}  # fmt: skip
_PREDICATES = {
    "eq": "{0} == {1}", "ne": "!({0} == {1})", "lt": "{0} < {1}", "le": "{0} <= {1}", "gt": "{0} > {1}",
    "ge": "{0} >= {1}", "isnan": "math::isNan({0})", "isinf": "false", "signbit": "{0} < 0", "logical_not": "{0} == 0",
    "logical_and": "!({0} == 0 || {1} == 0)", "logical_or": "!({0} == 0 && {1} == 0)",
    "logical_xor": "({0} == 0) != ({1} == 0)",
}  # fmt: skip
_FOR_FLOATS = {"neg": "math::negate({0})", "isinf": "math::isInfinite({0})", "signbit": "math::signBit({0})"}
# Sympy's functions, by class name, as the ops above.
_INDEX_OPS = {
    "Add": "add", "Mul": "mul", "Min": "minimum", "Max": "maximum", "Abs": "abs", "Identity": "identity",
    "FloorDiv": "floordiv", "CleanDiv": "floordiv", "Mod": "mod", "PythonMod": "mod",
    "Equality": "eq", "Unequality": "ne", "StrictLessThan": "lt", "LessThan": "le", "StrictGreaterThan": "gt",
    "GreaterThan": "ge", "And": "logical_and", "Or": "logical_or",
}  # fmt: skip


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


def formula(op: str, dtype: torch.dtype, *operands: str) -> str:
    template = (dtype.is_floating_point and _FOR_FLOATS.get(op)) or _ARITHMETIC.get(op) or _PREDICATES[op]
    if dtype == torch.bool and op == "bitwise_not":
        template = _PREDICATES["logical_not"]
    return template.format(*operands, all=", ".join(operands), T=slang_type(dtype))


class Values:
    """The part of an Inductor ops handler that touches no memory."""

    def let(self, text: str, dtype: torch.dtype) -> Value:
        raise NotImplementedError

    def symbol(self, expression: sympy.Expr, dtype: torch.dtype) -> Value | None:
        """The value of a coordinate, or of an expression that the host computes."""
        raise NotImplementedError

    def __getattr__(self, op: str) -> Callable[..., Value]:
        if op not in _ARITHMETIC and op not in _PREDICATES:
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
        return self.let(f"roundTo<{DTYPE_NAMES[dtype]}>({text})" if dtype in _NARROW_INTEGERS else text, dtype)

    def constant(self, value: Any, dtype: torch.dtype) -> Value:
        if dtype == torch.bool:
            return Value("true" if value else "false", dtype)
        if dtype.is_floating_point and value == 0:
            # A zero that no compiler can see, or it would fold NaN * 0 and -0.0 + 0.
            zero = self.let("asfloat(uint(args.threads >> 32))", torch.float32)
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
        if dtype.itemsize >= 4:
            return self._widen(x, dtype)
        return self.let(f"roundTo<{DTYPE_NAMES[dtype]}>({x.number})", dtype)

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
        if kind == "ModularIndexing":
            return self.mod(self.floordiv(values[0], values[1]), values[2])
        if kind == "ToFloat":
            return self._widen(values[0], torch.float32)
        op = getattr(self, _INDEX_OPS[kind])
        return op(values[0]) if len(values) == 1 else functools.reduce(op, values)


def _float32_bits(value: float) -> int:
    """By a C cast, which overflows to infinity where `struct` would raise."""
    return int.from_bytes(struct.pack(">f", ctypes.c_float(value).value), "big")
