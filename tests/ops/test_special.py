import pytest
import torch
from torch import distributions

from support import check
from support.gradients import with_gradients


@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_polygamma_on_both_sides_of_zero(order):
    x = torch.tensor([-7.3, -2.5, -0.9, -0.01, 0, 1e-3, 0.4, 3, 50, 1e6], dtype=torch.float64)
    check(lambda x: torch.polygamma(order, x), x)


def test_distributions():
    def run(a, b):
        return distributions.Beta(a, b).entropy(), distributions.StudentT(a).log_prob(b)

    check(with_gradients(run), *torch.rand(2, 9) * 3 + 0.5)
