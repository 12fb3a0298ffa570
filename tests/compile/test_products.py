"""What moves into a product's kernel."""

import pytest
import torch
import torch.nn.functional as F
from torch._inductor.utils import run_and_get_code

from support import DEVICE, assert_same, to_device, whole
from support.blocks import TYPES, random_blocks
from torch_metalops._gguf import ops


def compiled(function, *inputs, launches, **options):
    function = torch.compile(function, fullgraph=True, **options)
    function(*to_device(inputs))  # compiling launches kernels too
    inputs, before = to_device(inputs), torch.metalops.dispatch_count()
    result = function(*inputs)
    assert torch.metalops.dispatch_count() - before == launches
    return result


def check(function, *inputs, launches=1, **options):
    assert_same(compiled(function, *inputs, launches=launches, **options), function(*inputs), rtol=1e-4, atol=1e-4)


def rms_norm(x, gain):
    wide = x.float()
    return gain * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 0.25)).to(x.dtype)


EPILOGUES = {
    "gelu": lambda y, rest: F.gelu(y),
    "tanh gelu": lambda y, rest: F.gelu(y, approximate="tanh"),
    "residual": lambda y, rest: rest - F.silu(y) * rest[0, 0],
    "two results": lambda y, rest: (y, y.relu().half().float() / 3),
    "cast": lambda y, rest: y.clamp(-4, 4).bfloat16(),
}


@pytest.mark.parametrize("name", EPILOGUES)
def test_pointwise_ops_follow_in_the_same_launch(name):
    def layer(x, weight, bias, rest):
        return EPILOGUES[name](F.linear(x, weight, bias), rest)

    check(layer, whole(3, 7, 20), whole(24, 20), whole(24), torch.randn(3, 7, 24), launches=1 + (name == "two results"))


@pytest.mark.parametrize("rows, columns, depth", [(1, 37, 5), (37, 3, 5), (9, 1, 5), (9, 37, 5), (5, 6, 17000)])
def test_any_shape_of_product(rows, columns, depth):
    inputs = whole(rows, depth), whole(columns, depth), whole(columns), whole(rows, columns)
    check(lambda x, w, row, rest: (x @ w.t() * row + rest).relu(), *inputs, launches=1 + (depth > 16384))


def test_sizes_may_be_dynamic():
    check(lambda x, w: F.linear(x, w).relu(), whole(3, 7, 20), whole(24, 20), dynamic=True)


def test_an_operand_that_needs_the_product_stays_outside():
    def layer(x, weight):
        y = (x @ weight).relu()
        return y - y.flip(0) * 2

    check(layer, whole(9, 5), whole(5, 8), launches=2)


@pytest.mark.parametrize("is_returned", [False, True])
def test_a_residual_that_is_only_normalized_is_added_by_the_norm(is_returned):
    def block(x, weight):
        total = x @ weight + x
        return F.layer_norm(total, [32]), total if is_returned else None

    inputs = torch.randn(20, 32), torch.randn(32, 32)
    got, [code] = run_and_get_code(torch.compile(block), *to_device(inputs))
    assert_same(got, block(*inputs), rtol=1e-4, atol=1e-4)
    assert ("_fused_linear" in code) == is_returned


def test_a_weights_gradient_is_widened_as_it_is_stored():
    check(lambda x, grad: (grad.t() @ x).t().t().float(), whole(16, 24).bfloat16(), whole(16, 32).bfloat16())


def test_a_column_or_a_transpose_is_no_operand():
    check(lambda x, w, c: (x @ w + c) * w.t(), whole(8, 8), whole(8, 8), whole(8, 1), launches=2)


def test_an_input_that_is_updated_is_read_first():
    def step(x, weight, state):
        result = x @ weight + state
        state.add_(1)
        x.mul_(2)
        return result

    check(step, whole(9, 5), whole(5, 8), whole(9, 8), launches=3)


def same_launches(function, plain, *inputs):
    """A convolution also packs its operands."""
    ours, before = to_device(inputs), torch.metalops.dispatch_count()
    plain(*ours)
    check(function, *inputs, launches=torch.metalops.dispatch_count() - before)


@pytest.mark.parametrize(
    "size, taps, layout",
    [
        ((6, 6), 3, torch.contiguous_format),
        ((5, 7), 3, torch.channels_last),
        ((1, 1), 3, torch.contiguous_format),
        ((24, 24), 1, torch.contiguous_format),  # which is a matrix product
        ((21,), 3, torch.contiguous_format),
    ],
)
def test_a_convolution_takes_them_too(size, taps, layout):
    def convolve(x, weight, bias, *_):
        return (F.conv1d, F.conv2d)[len(size) - 1](x, weight, bias, padding=taps // 2)

    def block(x, weight, bias, scale, rest):
        return F.leaky_relu(convolve(x, weight, bias) * scale + rest, 0.25)

    x, rest = (whole(2, channels, *size).contiguous(memory_format=layout) for channels in (4, 12))
    weights = whole(12, 4, *[taps] * len(size)), whole(12), whole(12, *[1] * len(size))
    same_launches(block, convolve, x, *weights, rest)


def test_a_block_of_a_resnet():
    layers = torch.nn.Conv2d(8, 8, 3, stride=2), torch.nn.BatchNorm2d(8), torch.nn.ReLU(), torch.nn.Conv2d(8, 7, 1)
    model, x = torch.nn.Sequential(*layers, torch.nn.ReLU()).eval().requires_grad_(False), torch.randn(2, 8, 9, 9)
    model[1].running_mean.normal_()
    want = model(x)
    assert_same(torch.compile(model.to(DEVICE))(x.to(DEVICE)), want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("approximate", ["none", "tanh"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_gelu_is_the_eager_formula_wherever_it_is_fused(approximate, dtype):
    def both(x, grad):
        return F.gelu(-x, approximate=approximate), -torch.ops.aten.gelu_backward(grad, x, approximate=approximate)

    inputs = torch.linspace(-9, 9, 64).to(dtype), whole(64, dtype=dtype)
    assert_same(compiled(both, *inputs, launches=1), [y.cpu() for y in both(*to_device(inputs))], rtol=0, atol=0)


def test_gradients():
    inputs = [whole(9, 20).requires_grad_(), whole(24, 20).requires_grad_(), whole(24).requires_grad_()]

    def gradients(function, inputs):
        return torch.autograd.grad(function(*inputs).sum(), inputs)

    def layer(*operands):
        return F.gelu(F.linear(*operands) / 8)

    assert_same(gradients(torch.compile(layer), to_device(inputs)), gradients(layer, inputs), rtol=1e-4, atol=1e-4)


def feed_forward(x, gain, gate, up, down, linear=F.linear):
    normed = rms_norm(x, gain)
    return x + linear(F.silu(linear(normed, gate)) * linear(normed, up), down)


@pytest.mark.parametrize("rows, width, launches", [(1, 48, 2), (8, 48, 2), (9, 48, 4), (1, 40, 4)])
def test_a_few_rows_take_their_norm_and_their_gate_along(rows, width, launches):
    weights = *(torch.randn(2, 35, width) / 4), torch.randn(width, 35) / 4
    check(feed_forward, torch.randn(1, rows, width), torch.randn(width), *weights, launches=launches)


@pytest.mark.parametrize("rows, launches", [(1, 2), (3, 2), (9, 4)])
def test_blocks_do_too(rows, launches):
    x, gain = torch.randn(rows, 64), torch.randn(64) / 8
    blocks, values = zip(*(random_blocks(TYPES.Q4_1, 64, 64) for _ in range(3)), strict=True)

    def packed(*inputs):
        return feed_forward(*inputs, linear=lambda x, weight: ops.product(x, weight, int(TYPES.Q4_1)))

    assert_same(
        compiled(packed, x, gain, *blocks, launches=launches), feed_forward(x, gain, *values), rtol=1e-4, atol=1e-3
    )


def test_a_norm_of_something_else_is_left():
    def layer(x, other, gain, weight):
        return F.linear(gain * (x * torch.rsqrt(other.pow(2).mean(-1, keepdim=True) + 0.25)), weight)

    check(layer, *torch.randn(2, 1, 32), torch.randn(32), torch.randn(8, 32), launches=2)


def update(cache, position, keys):
    return cache.index_copy_(1, position + 1, keys.sin() * 2)


def test_a_cache_is_updated_by_the_kernel_that_makes_its_row():
    cache, position, keys = torch.randn(3, 5, 8), torch.tensor([2]), torch.randn(3, 1, 8)
    result = compiled(update, cache, position, keys, launches=1)
    assert_same(result, update(cache, position, keys))


def test_a_position_past_the_cache_writes_nothing():
    cache = torch.ones(3, 5, 8, device=DEVICE)
    with pytest.raises(IndexError):
        torch.compile(update)(cache, torch.tensor([4], device=DEVICE), torch.zeros(3, 1, 8, device=DEVICE))
        torch.metalops.synchronize()
    assert cache.all()
