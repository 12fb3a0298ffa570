import pytest
import torch

from support import check_exact, whole


@pytest.mark.parametrize("unique", [torch.unique, torch.unique_consecutive])
@pytest.mark.parametrize("dim", [None, 0, -1])
def test_unique(unique, dim):
    def both(x):
        return unique(x, dim=dim), unique(x, dim=dim, return_inverse=True, return_counts=True)

    for x in (whole(40, 2, limit=1), whole(30, dtype=torch.int64), torch.empty(0)):
        check_exact(both, x)


def test_one_value():
    check_exact(lambda x: (x.unique(return_inverse=True), torch._unique(x)[0]), torch.tensor(3.0))
