import pytest
import torch

from support import DEVICE, check_exact, whole


@pytest.mark.parametrize("unique", [torch.unique, torch.unique_consecutive])
@pytest.mark.parametrize("dim", [None, 0, -1])
def test_unique(unique, dim):
    def both(x):
        return unique(x, dim=dim), unique(x, dim=dim, return_inverse=True, return_counts=True)

    for x in (whole(40, 2, limit=1), whole(30, dtype=torch.int64), torch.empty(0)):
        check_exact(both, x)


def test_one_value():
    check_exact(lambda x: (x.unique(return_inverse=True), torch._unique(x)[0]), torch.tensor(3.0))


def test_rows_with_nan_come_last():
    """The CPU takes NaN as equal to anything here, so its order depends on the input's."""
    rows = torch.tensor([[torch.nan, 1], [0, 2], [torch.nan, 0], [2, 0]])
    torch.testing.assert_close(rows.to(DEVICE).unique(dim=0).cpu(), rows[[1, 3, 2, 0]], equal_nan=True)


def test_the_op_for_consecutive_rows():
    check_exact(lambda x: torch.ops.aten.unique_dim_consecutive(x, 0, True, True), whole(40, 2, limit=1))
