import math

import pytest
import torch
from torch import distributions

from support import DEVICE, check
from support.gradients import with_gradients


@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_polygamma_on_both_sides_of_zero(order):
    x = torch.tensor([-7.3, -2.5, -0.9, -0.01, 0, 1e-3, 0.4, 3, 50, 1e6], dtype=torch.float64)
    check(lambda x: torch.polygamma(order, x), x)


def test_polygamma_has_poles_and_no_negative_order():
    x = torch.tensor([-1.0, -200], device=DEVICE)
    assert x.polygamma(1).tolist() == [math.inf] * 2
    with pytest.raises(RuntimeError, match="negative n"):
        x.polygamma(-1)


EDGES = [0, -0.0, 1, -1, 2, -2, math.inf, -math.inf, math.nan, 1e-12, 1e-30]
# Across each change of method: at 1, 3, 5.7, 9, 9.7 and 20.
LINE = torch.cat([torch.linspace(-24.01, 24, 389), torch.logspace(-10, 1.8, 100), torch.tensor(EDGES)])
UNARY = "entr erfcx log_ndtr i0 i0e i1 i1e airy_ai spherical_bessel_j0 bessel_j0 bessel_j1 bessel_y0 bessel_y1"
UNARY += " modified_bessel_i0 modified_bessel_i1 modified_bessel_k0 modified_bessel_k1"
UNARY += " scaled_modified_bessel_k0 scaled_modified_bessel_k1"
POLYNOMIALS = [f"{shift}chebyshev_polynomial_{kind}" for shift in ("", "shifted_") for kind in "tuvw"]
POLYNOMIALS += ["hermite_polynomial_h", "hermite_polynomial_he", "laguerre_polynomial_l", "legendre_polynomial_p"]


def every_pair(first, second):
    return torch.cartesian_prod(torch.as_tensor(first).float(), torch.as_tensor(second).float()).t().contiguous()


@pytest.mark.parametrize("name", UNARY.split())
def test_unary(name):
    check(getattr(torch.special, name), LINE)


def test_ndtri():
    check(torch.special.ndtri, torch.cat([torch.linspace(0, 1, 401), torch.logspace(-37, 0, 88), torch.tensor(EDGES)]))


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_polynomials(name):
    check(getattr(torch.special, name), *every_pair(torch.arange(-16, 24) / 8, [-1, -0.5, 0, 1, 2, 3.7, 6, 9]))


def test_high_degrees():
    x, n = every_pair(torch.arange(-18, 18) / 16, [64, 65, 200]).double()
    check(torch.special.chebyshev_polynomial_w, x, n)
    with pytest.raises(RuntimeError, match="at most 10000"):
        torch.special.legendre_polynomial_p(*every_pair(torch.rand(8), [1, 10001]).to(DEVICE)).cpu()


def test_zeta():
    check(torch.special.zeta, *every_pair([0.5, 1, 1.01, 2, 3, 7.5, 40, math.nan], [-3.25, -2, 0, 0.1, 1, 5, 30, 1e4]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_incomplete_gamma(dtype):
    a, ratio = every_pair(
        [0.01, 0.5, 1, 3.9, 9, 11, 150, 990, 1100, 9e5, 2e6], [0.01, 0.4, 0.97, 0.999, 1, 1.002, 1.1, 3]
    )
    pairs = torch.cat([torch.stack([a, a * ratio]), every_pair(*[[-1, 0, 1, math.inf]] * 2)], 1).to(dtype)
    check(lambda a, x: (torch.igamma(a, x), torch.igammac(a, x)), *pairs)


def test_distributions():
    def run(a, b):
        return distributions.Beta(a, b).entropy(), distributions.StudentT(a).log_prob(b)

    check(with_gradients(run), *torch.rand(2, 9) * 3 + 0.5)


def test_polygamma_halfway_between_poles():
    check(lambda x: torch.polygamma(6, x), torch.tensor([-8.5, -2.5, -0.5]))
