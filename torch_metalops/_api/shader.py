"""`torch.metalops.compile_shader`: a user's Slang kernels as callables."""

import re
import types
from collections.abc import Callable, Iterable

import torch

from .. import _C

GROUP_SIZE = 256
# The names in shaders/lib/dtype.slang.
DTYPE_NAMES = {
    torch.bool: "Bool", torch.uint8: "U8", torch.int8: "I8", torch.int16: "I16", torch.int32: "I32", torch.int64: "I64",
    torch.float16: "F16", torch.bfloat16: "BF16", torch.float32: "F32", torch.float64: "F64",
}  # fmt: skip
_NUMBERS = {"int": torch.int32, "int64_t": torch.int64, "float": torch.float32, "double": torch.float64}
_PARAMETERS = {name: ("number", dtype) for name, dtype in _NUMBERS.items()} | {
    f"{kind}<{name}>": (role, dtype)
    for kind, role in (("Input", "read"), ("Output", "write"))
    for dtype, name in DTYPE_NAMES.items()
}
_KERNEL = re.compile(r"\bexport\s+void\s+(\w+)\s*\(([^)]*)\)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def arguments_struct(members: Iterable[str]) -> str:
    """The `struct Args` that `_C.Shader` fills."""
    return "struct Args {\n" + "".join(f"  {m};\n" for m in ("Fault fault", "uint64_t threads", *members)) + "}\n"


def _kernel(name: str, declared: str, source: str) -> Callable[..., None]:
    index, *kinds = (re.sub(r"\w+\s*$|\s", "", parameter) for parameter in declared.split(","))
    if index != "uint":
        raise ValueError(f"The first parameter of {name} must be the thread's index, a uint")
    members, values = [], ["index"]
    for i, kind in enumerate(kinds):
        if kind not in _PARAMETERS:
            raise ValueError(f"{name} has a parameter of type '{kind}'; the types are {', '.join(_PARAMETERS)}")
        members.append(f"Scalar<{DTYPE_NAMES[_NUMBERS[kind]]}> a{i}" if kind in _NUMBERS else f"{kind} a{i}")
        values.append(f"args.a{i}.value" if kind in _NUMBERS else f"args.a{i}")
    # The namespace keeps the user's names apart from the entry point's.
    text = f"""{arguments_struct(members)}
void kernel(uint group, uint lane) {{
  let index = group * GroupSize + lane;
  if (index < uint(args.threads)) user::{name}({", ".join(values)});
}}
namespace user {{
#line 1 "source"
{source}
}}"""
    parameters = [_PARAMETERS[kind] for kind in kinds]
    shader = _C.Shader(name, text, parameters, True, any(dtype == torch.float64 for _, dtype in parameters))
    shader.compile(GROUP_SIZE)

    def call(*arguments: object, threads: int | None = None, group_size: int = GROUP_SIZE) -> None:
        if threads is None:
            threads = next((a.numel() for a in arguments if isinstance(a, torch.Tensor)), 0)
        shader.launch(threads, group_size, *arguments)

    return call


def compile_shader(source: str) -> types.SimpleNamespace:
    """Compiles Slang source. Each `export void name(uint index, ...)` in it becomes a callable attribute.

    Its other parameters are `Input<Dtype>` and `Output<Dtype>` for contiguous tensors, and `int`, `int64_t`, `float`
    and `double` for numbers. A call runs `threads=` threads, by default one for each element of the first tensor, in
    groups of `group_size=`. See docs/compile.md.
    """
    kernels = _KERNEL.findall(_COMMENT.sub(" ", source))
    if not kernels:
        raise ValueError("The source has no kernel: declare one as `export void name(uint index, ...)`")
    source = re.sub(r"\bexport(?=\s+void\b)", " " * len("export"), source)
    return types.SimpleNamespace(**{name: _kernel(name, declared, source) for name, declared in kernels})
