"""The tiers on 8x8 matrices. On a real GPU, where threads can race, they run with the matrices emulated."""

from pathlib import Path

import pytest
import torch

from metal import host
from support import run_python


def run_cases(*arguments, **environment):
    # Uncaptured, since the stand-in ends the process at a violation.
    pytest = ["-m", "pytest", "-q", "-s", "-p", "no:cacheprovider"]
    finished = run_python(*pytest, Path(__file__).with_name("on_8x8.py"), *arguments, **environment)
    return finished.returncode, finished.stdout + finished.stderr


def test_on_the_stand_in(tmp_path):
    status, shown = run_cases(STAND_IN_EXPORT=tmp_path, **host.preloaded())
    assert status == 0, shown


def test_swapped_factors_are_found():
    spoiled = host.before_compiling_matrices("""sed -i 's/after, left, right/after, right, left/' "$1\"""")
    _, shown = run_cases("-k", "packed or causal", **spoiled)
    assert "2 failed" in shown and shown.count("Mismatched elements") >= 2, shown


@pytest.mark.skipif(torch.metalops.get_device_properties().warp_size != 32, reason="a fragment lies in 32 lanes")
def test_on_this_gpu():
    status, shown = run_cases(_METALOPS_LIMIT_TO_METAL=1, _METALOPS_POSE="integrated,matrix_8x8")
    assert status == 0, shown
