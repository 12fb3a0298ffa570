import math
from functools import partial

import pytest
import torch

from support import DEVICE, assert_same, check, check_exact, to_device
from torch_metalops import _manifest
from torch_metalops._manifest import schemas

OPS = [op for op in schemas.resolve(_manifest.load()) if op.entry.kernels[0].each]
# Around a pack, and around the piece that one group takes.
SHAPES = [(), (0, 3), (3,), (5, 37), (2048,), (2049,), (3, 1500)]


def tensors(dtype=torch.float32, low=-4):
    return [torch.empty(shape).uniform_(low, 4).to(dtype) for shape in SHAPES]


def launches(call):
    before = torch.metalops.dispatch_count()
    call()
    return torch.metalops.dispatch_count() - before


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.entry.op)
def test_every_op(op):
    makers = {
        "Tensor[]": tensors,
        "Scalar[]": lambda: [0.5 * i - 1 for i in range(len(SHAPES))],
        "Scalar": lambda: 1.5,
        "Tensor": lambda: torch.tensor(-0.3),
        "bool": lambda: False,
    }
    values = [makers[str(argument.type)]() for argument in op.arguments.values()]
    for form in (form for form in op.forms if "generated" not in form.tags):
        name = form.func.name
        overload = getattr(getattr(torch.ops.aten, str(name.name)), name.overload_name or "default")

        def call(*values, overload=overload):
            keywords = {"alpha": values[-1]} if "alpha" in op.arguments else {}
            return overload(*values[: len(values) - len(keywords)], **keywords) or values[0]

        check(call, *values)
        on_device = to_device(values)
        assert launches(partial(call, *on_device)) == 1


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.int32], ids=str)
def test_dtypes(dtype):
    check(lambda a, b, c: torch._foreach_addcmul(a, b, c, 2), tensors(dtype), tensors(dtype), tensors(dtype))


@pytest.mark.parametrize("offset", [0, 1])
def test_neighbours_are_kept(offset):
    def scale(base):
        torch._foreach_mul_([base[offset : offset + 3], base[8 + offset : 2500], base[2504:2505]], 2)
        return base

    check_exact(scale, torch.randn(2600))


def test_layouts_and_mixed_lists():
    def add(a, b):
        return [
            torch._foreach_add(x, y)
            for x, y in (
                ([a.t()], [b.t()]),
                ([a.t()], [b]),
                ([a[::2]], [b[::2]]),
                ([a], [b[0]]),
                ([a, a.half()], [b, b]),
            )
        ]

    check_exact(add, torch.randn(6, 6), torch.randn(6, 6))


def test_factor_on_the_cpu_or_of_another_dtype():
    values = tensors(torch.float16)
    for factor in (torch.tensor(0.3), torch.tensor(0.3, device=DEVICE)):
        for start in (0, 1):
            assert_same(
                torch._foreach_mul(to_device(values[start:]), factor), torch._foreach_mul(values[start:], factor.cpu())
            )


def test_errors():
    x = torch.ones(3, device=DEVICE)
    for other in ([x, x], [x[:2]], [x.cpu()]):
        with pytest.raises(RuntimeError):
            torch._foreach_add([x], other)
    with pytest.raises(RuntimeError):
        torch._foreach_add([x], [1, 2])


@pytest.mark.parametrize(("count", "expected"), [(124, 1), (125, 2), (300, 3)])
def test_long_lists(count, expected):
    values = [torch.randn(i % 7 + 1) for i in range(count)]
    check_exact(lambda values: torch._foreach_mul(values, [float(i) for i in range(count)]), values)
    values = to_device(values)
    assert launches(lambda: torch._foreach_mul_(values, 2)) == expected


def test_autograd():
    def gradients(a, b):
        return torch.autograd.grad(sum(t.sum() for t in torch._foreach_mul(a, b)), a)

    check(gradients, [t.requires_grad_() for t in tensors()], tensors())
    x = torch.ones(3, device=DEVICE)
    version = x._version
    torch._foreach_add_([x], 1)
    assert x._version > version


@pytest.mark.parametrize("order", [1, 2, math.inf])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_norm(order, dtype):
    values = [torch.randn(size).to(dtype) for size in (1, 7, 8192, 8193, 40_000)] + [
        torch.tensor([1, math.nan]).to(dtype)
    ]
    check(lambda values: torch._foreach_norm(values, order), values)
    want = [torch.linalg.vector_norm(t.double(), order).float() for t in values]
    assert_same(torch._foreach_norm(to_device(values), order, dtype=torch.float32), want)


def test_norm_of_another_order():
    check(lambda values: torch._foreach_norm(values, 3), [torch.randn(7), torch.randn(9)])


def test_norm_of_long_lists_and_tensors():
    values = [torch.ones(8192 * 257), *(torch.full((3,), float(i)) for i in range(200))]
    check_exact(lambda values: torch._foreach_norm(values, 1), values)
