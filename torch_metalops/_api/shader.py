"""`torch.metalops.compile_shader`: a user's Slang kernels as callables."""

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
# A member of a kernel's arguments: its name, its role ("read", "write" or "number") and its dtype.
Parameter = tuple[str, str, torch.dtype]


def arguments_struct(parameters: Iterable[Parameter], namespace: str = "") -> str:
    """The `struct Args` that `_C.Shader` fills. `namespace` has the types of its tensors."""
    kinds = {"read": f"{namespace}Input", "write": f"{namespace}Output", "number": "Scalar"}
    members = [f"{kinds[role]}<{DTYPE_NAMES[dtype]}> {name}" for name, role, dtype in parameters]
    return "struct Args {\n" + "".join(f"  {m};\n" for m in ("Fault fault", "uint64_t threads", *members)) + "}\n"


def _program(source: str, parameters: list[Parameter], statement: str) -> str:
    """The namespace keeps the user's names apart from the entry point's."""
    return f"""{arguments_struct(parameters, "checked::")}
void kernel(uint group, uint lane) {{
  let index = group * GroupSize + lane;
  {statement}
}}
namespace checked {{ namespace user {{
#line 1 "source"
{source}
}} }}"""


def _kernel(source: str, name: str, *kinds: str) -> Callable[..., None]:
    if kinds[:1] != ("uint",):
        raise ValueError(f"The first parameter of {name} must be the thread's index, a uint")
    parameters: list[Parameter] = []
    for kind in (kind.removeprefix("checked.") for kind in kinds[1:]):
        if kind not in _PARAMETERS:
            raise ValueError(f"{name} has a parameter of type '{kind}'; the types are {', '.join(_PARAMETERS)}")
        role, dtype = _PARAMETERS[kind]
        parameters.append((f"a{len(parameters)}", role, dtype))
    values = ["index", *(f"args.{member}" + ".value" * (role == "number") for member, role, _ in parameters)]
    statement = f"if (index < uint(args.threads)) checked::user::{name}({', '.join(values)});"
    # Slang would keep every exported function in the kernel, which no target can run.
    text = "#define export\n" + _program(source, parameters, statement)
    shader = _C.Shader(name, text, parameters, True, any(dtype == torch.float64 for *_, dtype in parameters))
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
    exports = _C.Shader("compile_shader", _program(source, [], ""), [], True, False).exports(GROUP_SIZE)
    kernels = [line.split("\t") for line in exports.splitlines()]
    if not kernels:
        raise ValueError("The source has no kernel: declare one as `export void name(uint index, ...)`")
    return types.SimpleNamespace(**{kernel[0]: _kernel(source, *kernel) for kernel in kernels})
