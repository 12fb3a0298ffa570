"""PyTorch's real engine, on real MPS where there is one, and elsewhere on tensors that only say they are there."""

import json
import subprocess
from pathlib import Path

import pytest
import torch

from support import output_of

pytestmark = pytest.mark.skipif(
    torch.backends.mps.is_built() and not torch.backends.mps.is_available(), reason="its MPS has no GPU"
)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    here, installed, guard = Path(__file__).parent, Path(torch.__file__).parent, []
    if not torch.backends.mps.is_built():
        guard = [tmp_path_factory.mktemp("mps") / "guard.so"]
        flags = ["-std=c++20", "-shared", "-fPIC", f"-I{installed}/include", f"-L{installed}/lib", "-lc10"]
        subprocess.run(["c++", here / "mps_guard.cpp", *flags, "-o", *guard], check=True)
    return lambda **variables: json.loads(output_of(here / "mps_backward.py", *guard, **variables))


def test_works(outcomes):
    for way, outcome in outcomes().items():
        assert outcome.startswith("A backward pass cannot go through tensors on 'mps'"), way


def test_is_needed(outcomes):
    for way, outcome in outcomes(METALOPS_PATCHES="off").items():
        assert "INTERNAL ASSERT FAILED" in outcome, way
