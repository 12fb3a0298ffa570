"""Convolutions and their gradients. Whole numbers make the sums exact, so one wrong term shows."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import DEVICE, GPU_TILES, check_exact, whole
from support.gradients import with_gradients


def assert_exact(
    batch, channels, filters, size, taps, *, transposed=False, groups=1, dtype=torch.float32, last=False, **options
):
    convolve = getattr(F, f"conv{'_transpose' * transposed}{len(size)}d")
    shape = (channels * groups, filters) if transposed else (filters * groups, channels)
    operands = [whole(batch, channels * groups, *size), whole(*shape, *taps), whole(filters * groups)]
    if last:
        operands[:2] = (t.movedim(1, -1).contiguous().movedim(-1, 1) for t in operands[:2])
    gradient = whole(*convolve(*operands, groups=groups, **options).shape)

    def results(device, dtype):
        leaves = [t.to(device, dtype).requires_grad_() for t in operands]
        y = convolve(*leaves, groups=groups, **options)
        return y, *torch.autograd.grad(y, leaves, gradient.to(y))

    ours = results(DEVICE, dtype)
    for name, got, want in zip(("output", "input", "weight", "bias"), ours, results("cpu", torch.float64), strict=True):
        torch.testing.assert_close(
            got.detach().cpu(), want.detach().to(dtype), rtol=0, atol=0, msg=lambda text, name=name: f"{name}: {text}"
        )
    return ours[0]


ONE_DIMENSION = {
    "channels": st.sampled_from([1, 3, 8]),
    "length": st.integers(1, 50),
    "taps": st.integers(1, 9),
    "stride": st.integers(1, 4),
    "padding": st.integers(0, 5),
    "dilation": st.integers(1, 3),
    "extra": st.integers(0, 3),
    "groups": st.integers(1, 3),
    "transposed": st.booleans(),
}


def assert_exact_in_one_dimension(
    channels, filters, length, taps, stride, padding, dilation, extra, groups, transposed
):
    reach = (taps - 1) * dilation
    assume((length - 1) * stride + reach >= 2 * padding if transposed else length + 2 * padding > reach)
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    if transposed:
        options["output_padding"] = extra % stride
    assert_exact(2, channels, filters, [length], [taps], transposed=transposed, **options)


@settings(max_examples=120)
@given(filters=st.sampled_from([24, 35]), **(ONE_DIMENSION | {"channels": st.sampled_from([17, 24])}))
def test_one_dimension_with_many_filters(**case):
    assert_exact_in_one_dimension(**case)


@settings(max_examples=30)
@given(filters=st.sampled_from([1, 7, 8, 35]), **ONE_DIMENSION)
def test_one_dimension(**case):
    """Fewer, since most cases compile sliding kernels of their own."""
    assert_exact_in_one_dimension(**case)


@pytest.mark.parametrize("last", [False, True], ids=["contiguous", "channels_last"])
@pytest.mark.parametrize("transposed", [False, True], ids=["plain", "transposed"])
@pytest.mark.parametrize(
    ("channels", "filters", "groups", "options"),
    [
        (9, 10, 1, {"stride": (2, 3), "padding": (1, 2)}),
        (8, 8, 2, {"dilation": 2}),
        (1, 2, 5, {"stride": 2, "padding": 1}),
    ],
)
def test_two_dimensions(channels, filters, groups, options, transposed, last):
    y = assert_exact(2, channels, filters, [9, 11], [3, 3], transposed=transposed, groups=groups, last=last, **options)
    assert y.is_contiguous(memory_format=torch.channels_last if last else torch.contiguous_format)


@pytest.mark.parametrize("transposed", [False, True], ids=["plain", "transposed"])
@pytest.mark.parametrize(("channels", "filters", "groups"), [(9, 8, 1), (1, 1, 3)])
def test_three_dimensions(channels, filters, groups, transposed):
    assert_exact(
        2, channels, filters, [4, 5, 6], [2, 3, 3], transposed=transposed, groups=groups, stride=(1, 2, 2), padding=1
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_other_dtypes(dtype):
    assert_exact(2, 9, 10, [40], [8], transposed=True, stride=4, padding=2, dtype=dtype)
    assert_exact(2, 1, 1, [40], [3], groups=4, dtype=dtype)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
def test_large_tiles(dtype):
    assert_exact(1, 8, 16, [600], [16], transposed=True, stride=8, padding=4, dtype=dtype)


@GPU_TILES
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize(("filters", "last"), [(32, False), (64, True), (128, False)])
def test_every_tiling_that_a_gpu_picks(filters, last, dtype):
    assert_exact(16, 24, filters, [55, 57], [3, 3], padding=1, dtype=dtype, last=last)


@pytest.mark.parametrize("pixels", [511, 512])
def test_pointwise_on_each_side_of_the_matmul_threshold(pixels):
    assert_exact(2, 9, 10, [pixels], [1])


@pytest.mark.parametrize("channels", [256, 257])
def test_one_filter_on_each_side_of_the_direct_threshold(channels):
    assert_exact(1, channels, 1, [30], [4])


@pytest.mark.parametrize("size", [[3000], [10, 15, 20]], ids=["sliding", "direct"])
def test_depthwise_weight_gradient_over_several_splits(size):
    assert_exact(3, 1, 1, size, [3] * len(size), groups=2)


LAYOUTS = pytest.mark.parametrize("last", [False, True], ids=["contiguous", "channels_last"])


@LAYOUTS
@pytest.mark.parametrize(
    ("channels", "filters", "groups", "taps", "options"),
    [
        (1, 1, 36, [3, 3], {"padding": 1, "dtype": torch.float16}),
        (1, 1, 8, [7, 7], {"padding": 3, "dtype": torch.bfloat16}),
        (1, 1, 6, [5, 5], {"padding": 2, "stride": 2}),
        (1, 1, 4, [3, 3], {"padding": (3, 20), "dilation": (2, 20)}),
        (1, 1, 3, [2, 4], {"padding": (3, 0), "stride": (3, 2), "dilation": (1, 2)}),
        (1, 2, 3, [8, 9], {"padding": 4, "stride": (1, 2)}),  # one block of taps, and two
        (1, 1, 4, [1, 5], {"stride": (2, 4)}),  # the longest stride within a tile
        (1, 1, 4, [1, 5], {"stride": (2, 5)}),
        (8, 8, 3, [3, 3], {"padding": 1, "dtype": torch.float16}),
        (7, 8, 2, [3, 3], {"dtype": torch.float16}),  # too few channels for cooperative matrices
        (2, 9, 2, [3, 3], {}),  # too many filters to slide
    ],
    ids=str,
)
def test_few_filters_in_a_group(channels, filters, groups, taps, options, last):
    assert_exact(3, channels, filters, [13, 18], taps, groups=groups, last=last, **options)


@LAYOUTS
@pytest.mark.parametrize(("filters", "groups"), [(8, 6), (8, 5), (9, 6)])
def test_weight_gradient_of_merged_groups(filters, groups, last):
    assert_exact(2, 3, filters, [3, 4, 5], [2, 2, 2], groups=groups, last=last)


def test_depthwise_on_views():
    def convolve(x, weight):
        return F.conv2d(x.flatten()[1:].narrow(0, 0, 480).view(2, 5, 6, 8).movedim(-1, 1), weight.mT[::2], groups=8)

    check_exact(with_gradients(convolve), whole(500), whole(16, 1, 3, 3))


@pytest.mark.parametrize("filters", [2, 8])
def test_an_infinity_reaches_only_the_outputs_that_it_feeds(filters):
    x = whole(1, 3, 12).double()
    x[0, 1, 5] = torch.inf
    weight = whole(3, filters, 3).abs().double() + 1
    check_exact(lambda x, w: F.conv_transpose1d(x, w, stride=2), x, weight)


def test_double_backward():
    def penalty(x, weight):
        (slope,) = torch.autograd.grad(F.conv1d(x, weight, stride=2, padding=1).square().sum(), x, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), weight)

    check_exact(penalty, whole(2, 3, 9, limit=1).requires_grad_(), whole(8, 3, 3, limit=1).requires_grad_())
