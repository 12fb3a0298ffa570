"""Mesa's software driver ends a thread's loops after 65535 turns. Every op must stay below that, or say so."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check, check_exact, whole

LONG = 70_000
IS_CAPPED = "llvmpipe" in torch.metalops.get_device_name()


def gradient(function):
    """Of the sum: a count of the terms, where the function's weights are all 1."""
    return lambda x: torch.autograd.grad(function(x.requires_grad_()).sum(), x)[0]


COUNT = """
export void count(uint thread, Output<I32> output, Input<I32> input, int turns) {
  int total = 0;
  for (int i = 0; i < turns; i++) total += input[i & 1];
  output[thread] = total;
}
"""


@pytest.mark.parametrize(
    "pads", [(LONG, 0), (0, LONG), (LONG, -2), (-2, LONG), (-3, LONG), (LONG, -4), (500, 523), (512, 512)], ids=str
)
def test_replicating_pad(pads):
    weights = whole(3 + sum(pads))
    check_exact(gradient(lambda x: F.pad(x, pads, "replicate") * weights.to(x.device)), whole(2, 2, 3))


def test_replicating_pad_in_two_dimensions():
    check_exact(gradient(lambda x: F.pad(x, (1, 2, LONG, 5), "replicate")), whole(1, 2, 2))


@pytest.mark.parametrize("size", [255, 256, 511, 512, 1023, 1024, LONG])
@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic"])
def test_gradient_of_enlarging(mode, size):
    check(gradient(lambda x: F.interpolate(x, (1, size), mode=mode)), whole(1, 2, 1, 1).float(), rtol=1e-5, atol=0.01)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_antialiased_shrinking(mode):
    def shrink(x):
        return F.interpolate(x, (2, 2), mode=mode, antialias=True)

    check(shrink, torch.rand(1, 1, 2, 2 * LONG))
    check(gradient(lambda x: shrink(x) * LONG), torch.rand(1, 1, 2, 2 * LONG), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("size", [1023, 1024, 4 * LONG])
def test_gradient_of_adaptive_pools_that_enlarge(size):
    check_exact(gradient(lambda x: F.adaptive_avg_pool1d(x, size)), whole(1, 2, 1))
    check_exact(gradient(lambda x: F.adaptive_max_pool1d(x, size)), whole(1, 2, 1))


def test_gradient_of_long_windows():
    check_exact(gradient(lambda x: F.max_pool1d(x, 1100, 1)), torch.randperm(2300).float().view(1, -1))
    check_exact(gradient(lambda x: F.avg_pool2d(x, 32, 1, divisor_override=1)), whole(1, 64, 65))


@pytest.mark.parametrize("dilation", [1, 2, LONG])
def test_fold(dilation):
    check_exact(lambda x: F.fold(x, (1, LONG + dilation), (1, 2), (1, dilation)), whole(1, 2, LONG))


@pytest.mark.parametrize(("queries", "keys"), [(1, LONG), (9, LONG), (LONG, 2)])
def test_attention(queries, keys):
    def attend(query, key, value):
        result = F.scaled_dot_product_attention(query, key, value)
        return result, torch.autograd.grad(result.mean(), (query, key, value))

    check(attend, *(torch.randn(1, 1, length, 8, requires_grad=True) for length in (queries, keys, keys)))


MANY = 300 * LONG
ONE_LONG_LOOP = {
    "sum": (torch.sum, MANY),
    "cumsum": (lambda x: x.cumsum(0)[::1000], MANY),
    "foreach norm": (lambda x: torch._foreach_norm([x], 1), MANY),
    "matmul": (lambda x: x.view(2, -1) @ x.view(-1, 2), 8 * LONG),
    "convolution": (lambda x: F.conv1d(x.view(1, 1, -1), x.view(1, 1, -1)), LONG),
    "depthwise convolution": (lambda x: F.conv1d(x.view(1, 2, -1), x.view(2, 1, -1), groups=2), 2 * LONG),
    "sorted sums": (lambda x: x.new_zeros(1).index_put_((x.long() * 0,), x, True), 8 * LONG),
    "pool": (lambda x: F.max_pool1d(x.view(1, -1), len(x)), 8 * LONG),
    "grid sample": (
        lambda x: F.grid_sample(x.view(1, -1, 1, 1), x.new_zeros(1, 1, 1, 2), align_corners=True),
        8 * LONG,
    ),
}


@pytest.mark.parametrize("name", ONE_LONG_LOOP)
def test_split_loops(name):
    function, size = ONE_LONG_LOOP[name]
    check_exact(function, whole(size, limit=1))


@pytest.mark.parametrize("shape", [(MANY,), (3, LONG * 10), (LONG * 2, 40)], ids=str)
def test_compiled_reduction(shape):
    x, dim = whole(*shape, limit=1), shape.index(max(shape))
    torch.compiler.reset()
    assert torch.compile(lambda x: (x * x).sum(dim))(x.to(DEVICE)).cpu().equal((x * x).double().sum(dim).float())


def test_a_loop_that_is_cut_short_is_an_error():
    library = torch.metalops.compile_shader(COUNT)
    output, ones = torch.zeros(1, dtype=torch.int32, device=DEVICE), torch.ones(2, dtype=torch.int32, device=DEVICE)

    def count(turns):
        library.count(output, ones, turns)
        return output.item()

    if IS_CAPPED:
        with pytest.raises(RuntimeError, match="after 65535 turns"):
            count(LONG)
    else:
        assert count(LONG) == LONG
    assert count(60_000) == 60_000
