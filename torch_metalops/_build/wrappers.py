"""The C++ between PyTorch's dispatcher and our ops: for each manifest file, a header and a source file."""

import collections
from collections.abc import Iterable, Sequence

from torchgen.api import meta, structured
from torchgen.api.translate import translate
from torchgen.api.types import Binding, DispatcherSignature, Expr, NativeSignature
from torchgen.context import native_function_manager
from torchgen.model import BackendMetadata, DeviceCheckType, NativeFunction, NativeFunctionsGroup, SchemaKind

from .._manifest.schemas import KEY_PREFIXES, Op, cpu_kernel, shared_kernel, stub_headers
from .expressions import dtype_set, list_functor, literal, map_function

_FORMS = {SchemaKind.functional: "Functional", SchemaKind.inplace: "InPlace", SchemaKind.out: "Out"}


def _signature(function: NativeFunction) -> DispatcherSignature:
    return DispatcherSignature.from_schema(function.func, symint=False)


def _identifier(function: NativeFunction) -> str:
    name: str = function.func.name.unambiguous_name()
    return name if function.namespace == "aten" else f"{function.namespace}_{name}"


def _types(function: NativeFunction) -> str:
    """Those of its result and its arguments."""
    signature = _signature(function)
    return ", ".join([signature.returns_type().cpp_type(), *(binding.type for binding in signature.arguments())])


def _names(function: NativeFunction) -> str:
    return ", ".join(binding.name for binding in _signature(function).arguments())


def _parameters(bindings: Iterable[Binding]) -> str:
    return ", ".join(f"{binding.type} {binding.name}" for binding in bindings)


def _pass(available: Sequence[Binding | Expr], wanted: Sequence[Binding]) -> str:
    return ", ".join(e.expr for e in translate(available, wanted, allow_expensive_conversions=True))


def _given_outputs(form: NativeFunction) -> list[str]:
    if form.func.kind() is SchemaKind.inplace:
        return [form.func.arguments.flat_non_out[0].name]
    return [argument.name for argument in form.func.arguments.out]


def _first_tensor(op: Op) -> str | None:
    return next((name for name, argument in op.arguments.items() if str(argument.type) == "Tensor"), None)


def _return(values: list[str], make_tuple: str = "std::forward_as_tuple") -> str:
    return f"return {values[0] if len(values) == 1 else make_tuple + '(' + ', '.join(values) + ')'};"


class Wrappers:
    """Collects the code for the ops of one manifest file."""

    def __init__(self, name: str, ops: Iterable[Op]) -> None:
        self._name = name
        self._header_includes = {"<ATen/TensorIterator.h>", "<ATen/core/Tensor.h>"}
        self._includes = {'"torch/wrapper.h"', f'"generated/{name}.h"'}
        self._declarations: dict[str, None] = {}
        self._definitions: list[str] = []
        # By the macro that opens their block.
        self._registrations: dict[str, list[str]] = collections.defaultdict(list)
        for op in ops:
            with native_function_manager(op.function):
                self._add(op)

    def header(self) -> str:
        includes = "".join(f"#include {path}\n" for path in sorted(self._header_includes))
        declarations = "\n".join(self._declarations)
        return f"#pragma once\n\n{includes}\nnamespace metalops::ops {{\n\n{declarations}\n\n}}\n"

    def source(self) -> str:
        lines = [f"#include {path}" for path in sorted(self._includes)]
        lines += ["namespace metalops {", "namespace {", *self._definitions]
        for block, registrations in self._registrations.items():
            lines += [f"{block} {{", *registrations, "}"]
        return "\n".join([*lines, "}", "}", ""])

    def _add(self, op: Op) -> None:
        first = op.entry.kernels[0]
        if stub := op.entry.also_stub:
            self._includes.add(f"<{stub_headers()[stub]}>")
            self._register_stub(stub, str(first.function))
        if function := op.entry.autograd:
            self._declarations[f"{DispatcherSignature.from_schema(op.function.func).defn(function)};"] = None
            self._register(f'library.impl("{op.entry.op}", &ops::{function});', "AutogradPrivateUse1")
        if op.entry.layout != "strided":
            self._add_sparse(op)
        elif first.expr:
            self._add_expression(op)
        elif first.each:
            self._add_foreach(op, first.each)
        elif first.stub or first.view or first.decomposition == "aten":
            self._add_pytorchs_own(op)
        elif first.function and op.structured:
            self._add_structured_function(op, op.structured, first.function)
        elif first.function:
            signature = _signature(op.function)
            self._declarations[f"{signature.defn(first.function)};"] = None
            call = f"ops::{first.function}({_pass(signature.arguments(), signature.arguments())})"
            self._wrap(op, op.function, [self._dtype_check(op), f"return {call};"])
            self._derive_other_forms(op)
        elif op.entry.library:
            self._add_library_decomposition(op)
        else:
            self._register_decomposition(op, op.entry.op)
            self._derive_other_forms(op)

    def _register(self, statement: str, key: str = "PrivateUse1", namespace: str = "aten") -> None:
        self._registrations[f"TORCH_LIBRARY_IMPL({namespace}, {key}, library)"].append(f"  {statement}")

    def _register_decomposition(self, op: Op, name: str) -> None:
        self._includes.add('"torch/decompositions.h"')
        given = op.entry.kernels[0].decomposition
        target = "torch" if given == "torch" else f"{op.entry.family}.{given}"
        key = f"{KEY_PREFIXES[op.entry.layout]}PrivateUse1"
        self._register(f"python_decompositions().emplace_back({', '.join(map(literal, (name, key, target)))});")

    def _call_native(self, form: NativeFunction, kernel: BackendMetadata) -> str:
        self._includes.add(f"<ATen/ops/{form.root_name}_native.h>")
        wanted = NativeSignature(form.func, symint=kernel.supports_symint()).arguments()
        return f"at::native::{kernel.kernel}({_pass(_signature(form).arguments(), wanted)})"

    def _add_sparse(self, op: Op) -> None:
        """The dense ops that it calls check the dtypes and the devices."""
        if op.entry.kernels[0].decomposition != "aten":
            return self._register_decomposition(op, op.entry.op)
        key = f"{KEY_PREFIXES[op.entry.layout]}PrivateUse1"
        for form in op.forms:
            if kernel := shared_kernel(form, op.entry.layout):
                wrapper, call = f"wrap_{op.entry.layout}_{_identifier(form)}", self._call_native(form, kernel)
                self._definitions.append(f"\n{_signature(form).defn(wrapper)} {{\n  return {call};\n}}")
                self._register(f'library.impl("{form.func.name}", &{wrapper});', key)

    def _add_library_decomposition(self, op: Op) -> None:
        """Python implements a private op of the same schema, so that the usual wrapper can stand before it."""
        name = f"metalops::_{_identifier(op.function)}"
        definition = f"  library.def({literal(f'{name}{op.entry.schema}')});"
        self._registrations["TORCH_LIBRARY_FRAGMENT(metalops, library)"].append(definition)
        self._register_decomposition(op, name)
        call = f"call_on_device<{_types(op.function)}>({literal(name)}, {_names(op.function)})"
        self._wrap(op, op.function, [self._dtype_check(op), f"return {call};"])

    def _register_stub(self, stub: str, function: str) -> None:
        self._register(f"at::native::{stub}.set_privateuse1_dispatch_ptr(&ops::{function});")

    def _wrap(self, op: Op, form: NativeFunction, body: list[str]) -> None:
        """Registers `body` for one form, after the checks that every call gets."""
        signature, name, names = _signature(form), form.func.name, _names(form)
        handle = f'"{form.namespace}::{name.name}", "{name.overload_name}"'
        has_elements = f"{_first_tensor(op)}.numel() && " if op.entry.any_dtype_if_empty else ""
        lines = [
            f"const Call call({names});",
            f"if ({has_elements}call.needs_fallback({dtype_set(op.entry.dtypes)})) "
            f"return fall_back_unboxed<{_types(form)}>({handle}, {names});",
            "call.require_one_device();" if self._needs_one_device(op, form) else "",
            *body,
        ]
        wrapper = f"wrap_{_identifier(form)}"
        self._definitions.append("\n  ".join([f"\n{signature.defn(wrapper)} {{", *filter(None, lines)]) + "\n}")
        if library := op.entry.library:
            self._includes.add('"torch/libraries.h"')
            schema = literal(f"{op.entry.op}{op.entry.schema}")
            self._register(f"implement_library_op(library, {schema}, &{wrapper});", namespace=library)
            return
        # By pointer, not TORCH_FN: the boxing code is then compiled once per signature.
        for key in ["PrivateUse1", "AutogradPrivateUse1"] if op.entry.also_autograd else ["PrivateUse1"]:
            self._register(f'library.impl("{name}", &{wrapper});', key)

    @staticmethod
    def _needs_one_device(op: Op, form: NativeFunction) -> bool:
        # An iterator makes its own check, which lets numbers on the CPU through.
        exempt = op.has_iterator or op.entry.kernels[0].expr or op.entry.also_autograd
        return (
            form.device_check is DeviceCheckType.ExactSame and not exempt and form.root_name != "_copy_from_and_resize"
        )

    @staticmethod
    def _dtype_check(op: Op) -> str:
        first = _first_tensor(op)
        check = f'check_dtype("{op.function.root_name}", {dtype_set(op.entry.dtypes)}, {first});' if first else ""
        return f"if ({first}.numel()) {{ {check} }}" if op.entry.any_dtype_if_empty else check

    def _wrap_structured(self, op: Op, group: NativeFunctionsGroup, base: str, run: str) -> None:
        """`run` follows the meta function. In it, `{impl}` stands for the arguments of PyTorch's own kernels."""
        self._includes.add(f"<ATen/ops/{group.root_name}_native.h>")
        outputs = structured.out_arguments(group)
        for form in group.functions():
            context: list[Binding | Expr] = list(_signature(form).arguments())
            context = [b for b in context if isinstance(b, Binding) and b.argument not in form.func.arguments.out]
            meta_call = f"op.meta({_pass(context, structured.meta_arguments(group))});"
            if precomputed := group.out.precomputed:
                meta_call = f"[[maybe_unused]] const auto known = {meta_call}"
                for argument in (
                    a for arguments in (*precomputed.replace.values(), precomputed.add) for a in arguments
                ):
                    context.append(
                        Expr(f"known.{argument.name}", structured.argument_type(argument, binds=argument.name))
                    )
            context += [Expr(f"op.outputs[{i}].target()", output.nctype) for i, output in enumerate(outputs)]
            given = _given_outputs(form)
            finished = [f"op.outputs[{i}].finish()" for i in range(len(outputs))]
            body = [
                f"Structured<{base}, {len(outputs)}> op({', '.join([f'Form::{_FORMS[form.func.kind()]}', *given])});",
                meta_call,
                run.replace("{impl}", _pass(context, structured.impl_arguments(group))),
            ]
            ending = [*(f"{f};" for f in finished), _return(given)] if given else [_return(finished, "std::make_tuple")]
            self._wrap(op, form, body + ending)

    def _add_structured_function(self, op: Op, group: NativeFunctionsGroup, function: str) -> None:
        parameter, argument = ("at::TensorIteratorBase& iter, ", "op, ") if op.has_iterator else ("", "")
        self._declarations[f"void {function}({parameter}{_parameters(structured.impl_arguments(group))});"] = None
        run = f"{self._dtype_check(op)} ops::{function}({argument}{{impl}});"
        self._wrap_structured(op, group, f"at::meta::structured_{meta.name(group)}", run)

    def _add_expression(self, op: Op) -> None:
        self._includes.add('"kernels/map.h"')
        for function in op.entry.convert.values():
            self._declarations[f"at::Scalar {function}(const at::Scalar& number, at::ScalarType dtype);"] = None
        name = f"map_{_identifier(op.function)}"
        bindings = _signature(op.function).arguments()
        self._definitions.append(map_function(op, name, _parameters(bindings)))
        arguments = ", ".join(binding.name for binding in bindings)
        if group := op.structured:
            self._wrap_structured(op, group, f"at::meta::structured_{meta.name(group)}", f"{name}(op, {arguments});")
            return
        inputs = ", ".join(op.operands(op.entry.kernels[0]))
        result = str(op.entry.result).title().replace("_", "")
        for form in op.forms:
            out = "".join(_given_outputs(form))
            iterator = f"pointwise({out or '{}'}, {{{inputs}}}, Result::{result})"
            body = [f"const auto iter = {iterator};", f"{name}(iter, {arguments});", _return([out or "iter.output()"])]
            self._wrap(op, form, body)

    def _add_foreach(self, op: Op, expression: str) -> None:
        """Lists that don't suit the kernel go to PyTorch's own loop over their tensors."""
        root = op.function.root_name
        self._includes |= {'"kernels/foreach.h"', f"<ATen/ops/{root}_compositeexplicitautograd_dispatch.h>"}
        operands = ", ".join(name for name, argument in op.arguments.items() if str(argument.type) != "bool")
        for form in (form for form in op.forms if "generated" not in form.tags):
            body = [
                list_functor(root, expression),
                f"if (try_each_in_place(functor, {{{operands}}})) return;"
                if form.func.kind() is SchemaKind.inplace
                else f"if (auto results = try_each(functor, {{{operands}}})) return std::move(*results);",
                f"return at::compositeexplicitautograd::{form.func.name.name}({_names(form)});",
            ]
            self._wrap(op, form, body)

    def _add_pytorchs_own(self, op: Op) -> None:
        """Registers the CPU's host code, where that only makes views, or calls other ops or our stubs."""
        for kernel in (kernel for kernel in op.entry.kernels if kernel.stub):
            self._header_includes.add(f"<{stub_headers()[str(kernel.stub)]}>")
            stub = f"at::native::{kernel.stub}"
            self._declarations[f"std::remove_pointer_t<decltype({stub})::FnPtr> {kernel.function};"] = None
            self._register_stub(str(kernel.stub), str(kernel.function))
        if (group := op.structured) and (found := cpu_kernel(group)):
            run = f"{self._dtype_check(op)} op.impl({{impl}});"
            self._wrap_structured(op, group, f"at::native::structured_{found.kernel}", run)
            return
        for form in op.forms:
            if found := cpu_kernel(form):
                self._wrap(op, form, [self._dtype_check(op), f"return {self._call_native(form, found)};"])

    def _derive_other_forms(self, op: Op) -> None:
        """Makes each form that PyTorch has no composite kernel for from the one that the entry names."""
        named = op.function
        for form in op.forms:
            forced = op.structured or (op.entry.derive_out and form.func.kind() is SchemaKind.out)
            if form is named or (form.has_composite_kernel and not forced):
                continue
            self._includes.add(f"<ATen/ops/{named.root_name}_ops.h>")
            callee = f"at::_ops::{named.func.name.unambiguous_name()}::call"
            wanted = DispatcherSignature.from_schema(named.func).arguments()
            available = [b for b in _signature(form).arguments() if b.argument not in form.func.arguments.out]
            if named.func.kind() is SchemaKind.inplace:
                first, *rest = wanted
                arguments = ", ".join(filter(None, ["result", _pass(available, rest)]))
                body = [f"at::Tensor result = {first.name}.clone();", f"{callee}({arguments});"]
            else:
                body = [f"auto result = {callee}({_pass(available, wanted)});"]
            given = _given_outputs(form)
            if op.entry.distinct_out:
                self._includes.add("<ATen/MemoryOverlap.h>")
                inputs = [name for name, argument in op.arguments.items() if str(argument.type) == "Tensor"]
                body[:0] = [f"at::assert_no_overlap({output}, {name});" for output in given for name in inputs]
            write = "write_in_place" if form.func.kind() is SchemaKind.inplace else "write_out"
            for i, output in enumerate(given):
                body.append(f"{write}({output}, {'result' if len(given) == 1 else f'std::get<{i}>(result)'});")
            self._wrap(op, form, [*body, _return(given or ["result"])])
