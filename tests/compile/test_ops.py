"""Every op that is generated, and the common ones that are decomposed into them, a few kernels at a time."""

import pytest
import torch
import torch.nn.functional as F

from support import check, whole

SPECIAL = [0.0, -0.0, 0.3, -0.7, 1.0, 2.5, -3.5, 60.0, float("inf"), -float("inf"), float("nan")]
UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh erf erfc erfinv exp exp2 expm1 floor isinf isnan log log10
    log1p log2 logical_not neg reciprocal relu round rsqrt sigmoid sign signbit sin sinh sqrt square tan tanh trunc"""
BINARY = """add atan2 copysign div eq fmod ge gt hypot le logical_and logical_or logical_xor lt maximum minimum mul ne
    pow remainder sub"""


def check_compiled(function, *args):
    compiled = torch.compile(function, fullgraph=True, dynamic=False)
    check(lambda *xs: function(*xs) if xs[0].is_cpu else compiled(*xs), *args)


def test_unary_ops_on_special_values():
    ops = [getattr(torch, name) for name in UNARY.split()]
    check_compiled(lambda x: [op(x) for op in ops], torch.tensor(SPECIAL))


def test_binary_ops_on_special_values():
    ops, x = [getattr(torch, name) for name in BINARY.split()], torch.tensor(SPECIAL)
    check_compiled(lambda x, y: [op(x, y) for op in ops], x[:, None], x)


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64])
def test_integer_ops(dtype):
    def ops(x, y):
        logic = x & y, x | y, x ^ y, ~x, x < y, x.isnan(), x.isinf(), x.sign(), torch.where(x > y, x, y)
        return logic, x + y, x * y, x.maximum(y), x / 2, x.half(), x.long() >= 0, x.sum(1), x.prod(1), x.amax(1)

    check_compiled(ops, whole(3, 12, dtype=dtype), whole(12, dtype=dtype))


def test_layers_and_their_gradients():
    def layers(x, weight):
        image = x.view(2, 4, 3, 4)
        norms = F.layer_norm(x, (12,), weight), F.rms_norm(x, (12,), weight), F.group_norm(image, 2)
        activations = F.gelu(x), F.elu(x), F.softplus(x), F.hardswish(x), F.glu(x)
        return *norms, *activations, F.avg_pool2d(image, 2), F.pad(image, (1, 1, 1, 1), mode="reflect")

    compiled = torch.compile(layers, fullgraph=True)

    def with_gradients(x, weight):
        x, weight = x.requires_grad_(), weight.requires_grad_()
        outputs = (layers if x.is_cpu else compiled)(x, weight)
        return outputs, torch.autograd.grad(outputs, (x, weight), [output.detach() * 0 + 1 for output in outputs])

    check(with_gradients, torch.randn(8, 12), torch.randn(12))
