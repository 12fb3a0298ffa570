"""Every op in the manifest, on its own samples, against the CPU."""

import collections
import random

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torchgen.model import SchemaKind

from support import DEVICE, ROOT, assert_same, needs_float64, widened
from torch_metalops import _manifest
from torch_metalops._cli.selftest.samples import (
    LAYOUTS,
    arguments,
    edge_values,
    is_defined,
    is_expression,
    is_sampled,
    main_dtype,
    overload,
    place,
    samples_of,
)
from torch_metalops._manifest import schemas

OPS = schemas.resolve(_manifest.load())
SAMPLED = [op for op in OPS if is_sampled(op)]


def each(ops):
    absent = pytest.mark.skip(reason="its library, which has the CPU's answer, does not import")
    ops = [op if is_defined(op) else pytest.param(op, marks=absent) for op in ops]
    return pytest.mark.parametrize("op", ops, ids=lambda op: f"{op.entry.family}-{op.entry.file.stem}-{op.entry.op}")


def run(call, values, layout, device):
    (args, kwargs), storages = place(values, layout, device)
    return call(*args, **kwargs), storages


def expect(call, values, layout, sees_strides):
    """The CPU's result, and what each storage must then hold.

    Unless it must, the CPU runs on contiguous tensors: some of its kernels change an output's strides, or ignore them.
    """
    if sees_strides:
        return run(call, values, layout, "cpu")
    result, tensors = run(call, values, "contiguous", "cpu")
    return result, place(tensors, layout, "cpu")[1]


def compare(call, values, layout, note, sees_strides=False):
    """Returns whether the CPU takes the call. If it doesn't, the device must raise the same type of error."""
    try:
        want = expect(call, values, layout, sees_strides)
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        with pytest.raises(type(error)) as raised:
            run(call, values, layout, DEVICE)
            torch.metalops.synchronize()
            pytest.fail(f"{note}: the CPU raises {error!r}")
        assert "METALOPS_FALLBACK" not in str(raised.value) and "compile" not in str(raised.value), note
        return False
    try:
        got = run(call, values, layout, DEVICE)
        assert all(t.device.type == DEVICE for t in tree_leaves(got) if torch.is_tensor(t))
        assert_same(got, want, lambda: expect(call, widened(values), layout, sees_strides))
    except Exception as error:
        raise AssertionError(f"{note}, {layout}: {error}") from error
    return True


def on_edge_values(op, values, dtype):
    """Element-wise arguments, flattened, after every combination of edge values.

    The edges come first because the CPU's vector loops and scalar tails disagree on some, and the loops are the rule.
    """
    tensors = [t for t in tree_leaves(values) if torch.is_tensor(t)]
    edges = edge_values(dtype)
    if any(kernel.fails and str(dtype).removeprefix("torch.") in kernel.dtypes for kernel in op.entry.kernels):
        edges = edges[1:]  # zero; test_arithmetic.py has the error
    grids = torch.meshgrid([edges] * len(tensors), indexing="ij")
    joined = (
        torch.cat([g.flatten(), t.flatten()]) for t, g in zip(torch.broadcast_tensors(*tensors), grids, strict=True)
    )
    return tree_map_only(torch.Tensor, lambda _: next(joined), values)


def dtypes_to_try(op, everything):
    """Each listed dtype costs a compilation, so unless all are asked for, ops take turns with the less usual ones."""
    names = list(dict.fromkeys([*_manifest.ORDINARY, *op.entry.dtypes]))
    if not torch.metalops._has_float64():
        names = [name for name in names if name not in ("float64", "complex128")]
    if everything:
        return names
    chosen = {str(main_dtype(op)).removeprefix("torch.")}
    for floating in (True, False):
        others = [name for name in op.entry.dtypes if ("float" in name) == floating and name not in chosen]
        chosen.update(random.Random(op.entry.op).sample(others, min(len(others), 1)))
    return [name for name in names if name in chosen or name not in op.entry.dtypes]


@each(SAMPLED)
def test_dtypes(op, pytestconfig):
    """The manifest lists exactly the dtypes that the CPU takes, and each gives the CPU's answers."""
    for name in dtypes_to_try(op, pytestconfig.getoption("--all-dtypes")):
        dtype, taken = getattr(torch, name), []
        for sample, values in samples_of(op, dtype):
            if is_expression(op):
                values = on_edge_values(op, values, dtype)
            if name in op.entry.dtypes or not taken:
                taken.append(compare(overload(op.function), values, "contiguous", f"{name}: {sample}"))
        assert any(taken) == (name in op.entry.dtypes), name


@each(SAMPLED)
def test_forms_and_layouts(op):
    """The functional, in-place and out= forms read and write any layout, and nothing around it."""
    taken = collections.defaultdict(bool)
    for sample, (args, kwargs) in samples_of(op, main_dtype(op)):
        for form in op.forms:
            outputs = {}
            if form.func.kind() is SchemaKind.out:
                results, _ = run(overload(op.function), (args, kwargs), "contiguous", "cpu")
                names = [argument.name for argument in form.func.arguments.out]
                listed = str(form.func.arguments.out[0].type) == "Tensor[]"
                if results is None or any(r is None for r in tree_leaves(results)):
                    continue
                blanks = tree_map_only(torch.Tensor, torch.zeros_like, [results] if listed else tree_leaves(results))
                outputs = dict(zip(names, blanks, strict=True))
            accepted = {argument.name for argument in overload(form)._schema.arguments}
            values = args, {name: value for name, value in kwargs.items() if name in accepted} | outputs
            for layout in LAYOUTS:
                name = str(form.func.name)
                taken[name] |= compare(overload(form), values, layout, f"{name}({sample})", form.is_view_op)
    assert taken
    assert [name for name in taken if not taken[name]] == [], "the CPU refuses every sample of these forms"


@each([op for op in SAMPLED if is_expression(op)])
def test_empty_and_zero_dim(op):
    _, values = samples_of(op, main_dtype(op))[0]
    for shrink in (lambda t: t.flatten()[0], lambda t: t.new_empty(2, 0)):
        assert compare(overload(op.function), tree_map_only(torch.Tensor, shrink, values), "contiguous", "")


@each([op for op in OPS if op.entry.errors])
def test_errors(op):
    for sample in op.entry.errors:
        assert not compare(overload(op.function), arguments(sample, main_dtype(op)), "contiguous", sample), sample


def gradients(call):
    def of(*args, **kwargs):
        leaves = [
            t.requires_grad_() for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.is_floating_point()
        ]
        if call._schema.is_mutable:
            args = (tree_map_only(torch.Tensor, torch.clone, args[0]), *args[1:])
        results = [t for t in tree_leaves(call(*args, **kwargs)) if torch.is_tensor(t) and t.requires_grad]
        weights = [torch.arange(t.numel()).float().cos().view(t.shape).to(t) for t in results]
        return torch.autograd.grad(results, leaves, weights, allow_unused=True) if results else ()

    return of


def has_gradients(op, values):
    try:
        return any(g is not None for g in run(gradients(overload(op.function)), values, "contiguous", "cpu")[0])
    except RuntimeError:
        return False


@each([op for op in SAMPLED if is_defined(op) and has_gradients(op, samples_of(op, main_dtype(op))[0][1])])
def test_gradients(op, request):
    if op.entry.op == "renorm":
        request.applymarker(needs_float64("PyTorch's gradient of renorm takes its norms in float64"))
    for sample, values in samples_of(op, main_dtype(op)):
        if has_gradients(op, values):
            assert compare(gradients(overload(op.function)), values, "contiguous", sample)


def test_named_test_files_exist():
    assert [
        op.entry.op for op in OPS if op.entry.tested_in and not (ROOT / "tests" / op.entry.tested_in).exists()
    ] == []
