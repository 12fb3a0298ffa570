"""What the manifest's samples leave out of interpolation: memory formats, extreme ratios, bytes, half gradients."""

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, assert_same, check, check_exact
from support.gradients import with_gradients
from torch_metalops._compat import at_least

MODES = [
    {"mode": "nearest"},
    {"mode": "nearest-exact"},
    {"mode": "bilinear"},
    {"mode": "bilinear", "align_corners": True},
    {"mode": "bicubic"},
    {"mode": "bicubic", "align_corners": True},
    {"mode": "bilinear", "antialias": True},
    {"mode": "bicubic", "antialias": True},
]
each_mode = pytest.mark.parametrize("options", MODES, ids=lambda options: "-".join(map(str, options.values())))


@each_mode
def test_ratios(options):
    """In float64, where a wrong tap cannot hide behind the rounding of coordinates."""
    for sizes, wanted in ((1, 2), (40, 33)), ((37, 50), (1, 3)), ((11, 13), (12, 12)), ((6, 7), (6, 7)):
        x = torch.randn(1, 2, *sizes, dtype=torch.float64)
        check(with_gradients(lambda x, wanted=wanted: F.interpolate(x, wanted, **options)), x)
    x = torch.randn(1, 2, 9, 14, dtype=torch.float64)
    for factors in (2.3, 0.45), (0.3, 1.7):
        check(with_gradients(lambda x, factors=factors: F.interpolate(x, scale_factor=factors, **options)), x)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32], ids=str)
def test_nearest_in_packs_of_each_width(dtype):
    def resized(x):
        last = x.contiguous(memory_format=torch.channels_last)
        rows = [F.interpolate(x, (3, width)) for width in (16, 10, 7)]
        return rows, [F.interpolate(view, (3, 7)) for view in (last, last[:, 2:], last[:, 1:9], last[:, ::2])]

    check_exact(resized, torch.randint(99, (2, 16, 4, 5)).to(dtype))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("planes", [(8, 3), (1, 8), (3, 4)], ids=str)
@pytest.mark.parametrize("antialias", [False, True])
def test_planes_that_share_their_weights(planes, layout, antialias):
    x = torch.randn(*planes, 5, 6).contiguous(memory_format=layout)
    check(with_gradients(lambda x: F.interpolate(x, (9, 4), mode="bilinear", antialias=antialias)), x)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "linear"])
def test_gradients_in_one_and_three_dimensions(mode):
    check(with_gradients(lambda x: F.interpolate(x, 11, mode=mode)), torch.randn(2, 3, 7))
    mode = mode.replace("linear", "trilinear")
    check(with_gradients(lambda x: F.interpolate(x, (5, 2, 7), mode=mode)), torch.randn(1, 2, 3, 4, 5))


@each_mode
def test_channels_last_and_second_order(options):
    x = torch.randn(2, 5, 4, 8).contiguous(memory_format=torch.channels_last)
    check(with_gradients(lambda x: F.interpolate(x / 4, (8, 4), **options), order=2), x)
    assert F.interpolate(x.to(DEVICE), (8, 4), **options).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
def test_half_gradients(mode, dtype):
    check(with_gradients(lambda x: F.interpolate(x, scale_factor=2.0, mode=mode)), torch.randn(2, 3, 5, 6).to(dtype))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_antialiasing_in_a_half_type(mode):
    def resize(x):
        return F.interpolate(x.float() if x.is_cpu else x, (5, 10), mode=mode, antialias=True).half()

    check(with_gradients(resize), torch.randn(2, 3, 16, 5).half())


@pytest.mark.parametrize("options", MODES[2:])
def test_bytes(options):
    """The CPU rounds its weights to 16-bit fixed point, which may tip a rounding in each of the two passes."""
    image = torch.randint(256, (1, 3, 41, 17), dtype=torch.uint8)
    got, want = (F.interpolate(x, (15, 29), **options).cpu().int() for x in (image.to(DEVICE), image))
    assert_same(got, want, rtol=0, atol=2)
    assert (got != want).float().mean() < 0.05


def test_shuffles_keep_channels_last():
    x = torch.randn(2, 8, 4, 6).contiguous(memory_format=torch.channels_last)
    for shuffle in F.pixel_shuffle, F.pixel_unshuffle, F.channel_shuffle:
        check(shuffle, x, 2)
        assert shuffle(x.to(DEVICE), 2).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.skipif(not at_least("2.16"), reason="it came in torch 2.16")
@pytest.mark.parametrize(("dtype", "atol"), [(torch.float64, 1e-10), (torch.float32, 1e-4), (torch.uint8, 1)], ids=str)
def test_inter_area(dtype, atol):
    """The CPU rounds bytes after each axis."""
    x = (torch.rand(2, 3, 10, 49) * 255).to(dtype).contiguous(memory_format=torch.channels_last)
    sizes = [{"size": size} for size in ((3, 4), (5, 7), (1, 1), (10, 49), (21, 14), (7, 98), (10, 30))]
    for options in sizes + [{"scale_factor": factor} for factor in (0.45, 1.01, 1.3, (1.05, 0.7))]:
        check(lambda x, options=options: F.interpolate(x, mode="inter-area", **options), x, rtol=0, atol=atol)
    assert F.interpolate(x.to(DEVICE), (3, 4), mode="inter-area").is_contiguous(memory_format=torch.channels_last)
