"""The acceptance cases in tests/cases, on the device against the CPU."""

import pytest
import torch
from torch.utils._pytree import tree_leaves

from cases import models, reports, stress
from support import DEVICE

CASES = [
    pytest.param(case, id=name)
    for module in (models, reports, stress)
    for name, case in vars(module).items()
    if name.startswith("case_")
]


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    if hasattr(case, "raises"):
        with pytest.raises(case.raises) as raised:
            case(DEVICE)
        assert not isinstance(raised.value, NotImplementedError)
        return
    tolerances = dict(zip(("rtol", "atol"), case.tol, strict=True)) if hasattr(case, "tol") else {}
    for got, want in zip(tree_leaves(case(DEVICE)), tree_leaves(case("cpu")), strict=True):
        torch.testing.assert_close(got.cpu(), want, equal_nan=True, **tolerances)
