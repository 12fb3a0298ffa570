"""grid_sample in every mode, and affine_grid."""

import math

import pytest
import torch
import torch.nn.functional as F

from support import DEVICE, check
from support.gradients import with_gradients
from torch_metalops._compat import at_least

PADDINGS = ["zeros", "border", "reflection"]
each_mode = pytest.mark.parametrize(
    ("rank", "mode"),
    [(2, "nearest"), (2, "bilinear"), (2, "bicubic"), (3, "nearest"), (3, "bilinear")]
    + [(3, "bicubic")] * at_least("2.15"),
)


def sampler(mode, padding, align_corners=False):
    return lambda image, grid: F.grid_sample(image, grid, mode, padding, align_corners)


def grid_of(*shape, reach):
    """Multiples of 1/64, so that coordinates are exact, and some points lie on edges and halfway between pixels."""
    return torch.randint(-64 * reach, 64 * reach + 1, shape) / 64


@each_mode
@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("align_corners", [False, True])
def test_modes(rank, mode, padding, align_corners):
    for sizes, reach in ((5, 8, 3), 1), ((4, 1, 2), 5):
        image, grid = torch.randn(2, 3, *sizes[:rank]) / 4, grid_of(2, *(9, 8, 2)[:rank], rank, reach=reach)
        check(with_gradients(sampler(mode, padding, align_corners)), image, grid)


@pytest.mark.parametrize("channels", [0, 4, 5, 19])
def test_channels_are_split_between_threads(channels):
    image = torch.randn(2, channels, 4, 5).contiguous(memory_format=torch.channels_last)
    check(with_gradients(sampler("bilinear", "zeros")), image, grid_of(2, 3, 3, 2, reach=1))


@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_gradients_in_other_dtypes(dtype):
    image, grid = torch.randn(1, 2, 4, 5).to(dtype), grid_of(1, 3, 3, 2, reach=1).to(dtype)
    check(with_gradients(sampler("bilinear", "zeros")), image, grid)


@each_mode
def test_wild_points_read_nothing(rank, mode):
    grid = torch.zeros(1, *[1] * (rank - 1), 5, rank)
    grid[..., 0] = torch.tensor([math.nan, math.inf, -math.inf, 1e30, -1e30])
    check(sampler(mode, "zeros"), torch.randn(1, 2, *[4] * rank), grid)


@pytest.mark.parametrize("size", [(2, 3, 4, 5), (2, 1, 3, 1, 4)])
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.filterwarnings("ignore:Since version 1.3.0")
def test_affine_grid(size, align_corners):
    theta = torch.randn(2, len(size) - 2, len(size) - 1)
    check(with_gradients(lambda theta: F.affine_grid(theta, size, align_corners)), theta)


def test_cubic_sampling_of_a_volume_is_refused_where_the_cpu_refuses_it():
    def is_refused(device):
        try:
            torch.grid_sampler_3d(
                torch.ones(1, 1, 2, 2, 2, device=device), torch.ones(1, 0, 1, 1, 3, device=device), 2, 0, False
            )
        except RuntimeError as error:
            return "bicubic" in str(error)
        return False

    assert is_refused(DEVICE) == is_refused("cpu")
