"""Joins manifest entries to PyTorch's operator schemas, and refuses those that don't fit them."""

import difflib
import functools
import re
from dataclasses import dataclass
from pathlib import Path

import torchgen
from torchgen.gen import ParsedYaml, get_grouped_native_functions, parse_native_yaml
from torchgen.model import Argument, BackendMetadata, DispatchKey, Location, NativeFunction, NativeFunctionsGroup

from . import COMPILED_FAMILY, Entry, Kernel

_TORCH_INCLUDE = Path(torchgen.__file__).parent.parent / "torch/include"
_NUMBER_TYPES = {"Scalar", "float", "int", "bool"}
# What an expression may name besides the op's arguments.
_SHADER_NAMES = {"T", "Common", "math", "special", "int", "true", "false"}
# What comes before a device's name in each layout's dispatch key.
KEY_PREFIXES = {"strided": "", "coo": "Sparse", "compressed": "SparseCsr"}


@functools.cache
def _parsed() -> ParsedYaml:
    folder = Path(torchgen.__file__).parent / "packaged/ATen/native"
    return parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))


@functools.cache
def _by_name() -> dict[str, tuple[NativeFunction, NativeFunctionsGroup | None]]:
    table: dict[str, tuple[NativeFunction, NativeFunctionsGroup | None]] = {}
    for item in get_grouped_native_functions(_parsed().native_functions):
        if isinstance(item, NativeFunctionsGroup):
            table.update({str(f.func.name): (f, item) for f in item.functions()})
        else:
            table[str(item.func.name)] = (item, None)
    return table


@functools.cache
def stub_headers() -> dict[str, str]:
    """The header that declares each of PyTorch's dispatch stubs."""
    return {
        stub: header.relative_to(_TORCH_INCLUDE).as_posix()
        for folder in ("ATen/native", "ATen/native/transformers")
        for header in sorted(_TORCH_INCLUDE.glob(f"{folder}/*.h"))
        for stub in re.findall(r"^DECLARE_DISPATCH\([^;]*?,\s*(\w+)\s*\)\s*;?\s*$", header.read_text(), re.M)
    }


def _kernel(function: NativeFunction | NativeFunctionsGroup, key: str) -> BackendMetadata | None:
    kernel: BackendMetadata | None = _parsed().backend_indices[DispatchKey.parse(key)].get_kernel(function)
    return kernel


def cpu_kernel(function: NativeFunction | NativeFunctionsGroup) -> BackendMetadata | None:
    return _kernel(function, "CPU")


def shared_kernel(function: NativeFunction, layout: str) -> BackendMetadata | None:
    """PyTorch's kernel for a sparse layout, if the CPU and CUDA have the same: it then only calls other ops."""
    cpus, cudas = (_kernel(function, KEY_PREFIXES[layout] + device) for device in ("CPU", "CUDA"))
    return cpus if cpus and cudas and cpus.kernel == cudas.kernel else None


@dataclass(frozen=True)
class Op:
    entry: Entry
    function: NativeFunction
    group: NativeFunctionsGroup | None

    @property
    def forms(self) -> list[NativeFunction]:
        forms = list(self.group.functions()) if self.group else [self.function]
        if self.entry.layout == "strided":
            return forms
        if self.entry.kernels[0].decomposition != "aten":
            return [self.function]
        return [form for form in forms if shared_kernel(form, self.entry.layout)]

    @property
    def names(self) -> list[str]:
        """Those of its forms, as the manifest would write them."""
        return [self.entry.op] if self.entry.library else [str(form.func.name) for form in self.forms]

    @property
    def structured(self) -> NativeFunctionsGroup | None:
        """The group, if PyTorch has a meta function that does its checks and shapes its outputs."""
        return self.group if self.group and self.group.structured else None

    @property
    def has_iterator(self) -> bool:
        return bool(self.structured and self.structured.out.structured_inherits)

    @property
    def arguments(self) -> dict[str, Argument]:
        return {argument.name: argument for argument in self.function.func.arguments.flat_non_out}

    def operands(self, kernel: Kernel) -> list[str]:
        """The inputs of an `expr`, in the order of its iterator."""
        absent = {name for name, value in kernel.when.items() if value is None}
        tensors = [name for name, argument in self.arguments.items() if argument.type.is_tensor_like()]
        return [name for name in self.entry.operands or tensors if name not in absent]

    def scalars(self, kernel: Kernel) -> list[str]:
        """The other arguments that an `expr` names."""
        named = _names_in(kernel.expr or "") - set(self.operands(kernel))
        return [name for name in self.arguments if name in named]


def _names_in(expression: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])(?<!::)[A-Za-z_]\w*", expression))


def _check_expression(op: Op, kernel: Kernel) -> None:
    entry = op.entry
    named = _names_in(f"{kernel.expr} {kernel.fails or ''}") - _SHADER_NAMES
    for name in sorted(named | set(kernel.when) | set(entry.operands or ()) | set(entry.convert)):
        if name not in op.arguments:
            raise entry.error(f"'{name}' is not an argument of {op.function.func}")
    for name in op.scalars(kernel):
        if str(op.arguments[name].type).rstrip("?") not in _NUMBER_TYPES:
            raise entry.error(f"an expr cannot use '{name}', which is neither an operand nor a number")
    if len(op.function.func.returns) != 1 or max(len(op.operands(kernel)), len(op.scalars(kernel))) > 4:
        raise entry.error("an expr has one result, and at most four operands and four numbers")
    if op.structured and not op.has_iterator:
        raise entry.error("PyTorch doesn't define this op element-wise; give it a function")
    if op.has_iterator == bool(entry.result):
        raise entry.error("'result' is needed by exactly those expr ops that PyTorch has no meta function for")


def _check_compiled(op: Op) -> None:
    entry = op.entry
    plain = all(kernel.expr and not kernel.when and "Common" not in _names_in(kernel.expr) for kernel in entry.kernels)
    tensors = all(str(argument.type) == "Tensor" for argument in op.arguments.values())
    if not (plain and tensors and entry.family == COMPILED_FAMILY and not entry.library):
        raise entry.error(
            f"'compiled' is for exprs of tensors alone, with no 'when' or 'Common', in {COMPILED_FAMILY}/"
        )


def _check_sparse(op: Op) -> None:
    entry = op.entry
    if entry.library or entry.samples or not entry.tested_in or entry.kernels[0].decomposition in (None, "torch"):
        raise entry.error("'layouts' is for PyTorch's ops, with 'tested_in' and a decomposition: aten, or one of ours")
    if not op.forms:
        raise entry.error(f"PyTorch has no kernel for the layout '{entry.layout}' that suits every device")


def _check(op: Op) -> None:
    entry, first = op.entry, op.entry.kernels[0]
    if entry.layout != "strided":
        return _check_sparse(op)
    if entry.compiled:
        _check_compiled(op)
    if len(entry.kernels) > 1 and not (all(k.expr for k in entry.kernels) or all(k.stub for k in entry.kernels)):
        raise entry.error("only exprs, or stubs, can be listed together")
    if op.structured and op.function is not op.structured.functional:
        raise entry.error(f"list the functional form, {op.structured.functional.func.name}")
    if not (entry.samples or entry.tested_in or first.expr):
        raise entry.error("give 'samples' for its tests, or name its own tests with 'tested_in'")
    if first.each and not (entry.op.startswith("_foreach_") and _names_in(first.each) <= _SHADER_NAMES | set("abcd")):
        raise entry.error("'each' is for a foreach op, and calls its arguments a, b, c and d")
    if first.view and not op.function.is_view_op:
        raise entry.error("this op is not a view")
    ours = first.expr or (first.function and not first.stub)
    if ours and not op.function.is_abstract and op.function.has_composite_kernel and not entry.also_autograd:
        raise entry.error("PyTorch differentiates this op through its decomposition, which a kernel would replace")
    if entry.also_stub and (not first.function or first.stub or op.structured):
        raise entry.error("'also_stub' is for a function that has the overload's own signature")
    if entry.autograd and entry.also_autograd:
        raise entry.error("'autograd' and 'also_autograd' both register for the autograd key")
    for stub in (entry.also_stub, *(kernel.stub for kernel in entry.kernels)):
        if stub and stub not in stub_headers():
            raise entry.error(f"PyTorch has no dispatch stub '{stub}'")
    for kernel in entry.kernels:
        if kernel.expr:
            _check_expression(op, kernel)


def _aten_op(entry: Entry) -> Op:
    if entry.schema:
        raise entry.error("'schema' is for another library's op, named as in 'torchvision::nms'")
    if entry.op not in _by_name():
        near = difflib.get_close_matches(entry.op, _by_name(), n=3)
        raise entry.error("PyTorch has no such op" + (f"; did you mean {' or '.join(near)}?" if near else ""))
    return Op(entry, *_by_name()[entry.op])


def _library_op(entry: Entry) -> Op:
    first = entry.kernels[0]
    if entry.library == "aten":
        raise entry.error("name PyTorch's own ops without 'aten::'")
    if not entry.schema:
        raise entry.error("give the 'schema' that its library defines it with")
    if first.stub or first.view or first.each or first.decomposition in ("aten", "torch"):
        raise entry.error("another library's op takes an expr, a function, or a decomposition of ours")
    if entry.autograd or entry.also_autograd or entry.also_stub:
        raise entry.error("another library's op keeps that library's autograd, and has no stub")
    # A library may return the tensor that it writes to, which torchgen allows only of in-place and out= forms.
    arguments, _, results = entry.schema.rpartition(" -> ")
    results = re.sub(r"\(\w+!\)", "", results)
    declaration: dict[str, object] = {"func": f"{entry.op}{arguments} -> {results}", "dispatch": {"CPU": "unused"}}
    try:
        function, _ = NativeFunction.from_yaml(declaration, Location(str(entry.file), 0), {"pt2_compliant_tag"})
    except (AssertionError, RuntimeError, ValueError) as error:
        raise entry.error(f"its schema is not valid: {error}") from None
    return Op(entry, function, None)


def resolve(entries: list[Entry]) -> list[Op]:
    ops = []
    owners: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        op = _library_op(entry) if entry.library else _aten_op(entry)
        _check(op)
        for name in op.names:
            if (owner := owners.setdefault((name, entry.layout), entry)) is not entry:
                raise entry.error(f"already listed, as '{owner.op}' in {owner.file.name}")
        ops.append(op)
    return ops


def lacking(ops: list[Op]) -> list[list[NativeFunction]]:
    """The forms of each op that only the CPU's own kernel can compute, apart from PyTorch's test ops."""
    listed = {op.names[0] for op in ops if op.entry.layout == "strided"}
    groups = [list(group.functions()) if group else [function] for function, group in _by_name().values()]
    return [
        forms
        for name, forms in sorted({str(forms[0].func.name): forms for forms in groups}.items())
        if name not in listed
        and any(cpu_kernel(form) and not form.has_composite_kernel for form in forms)
        and not name.startswith(("_test_", "_foobar"))
    ]
