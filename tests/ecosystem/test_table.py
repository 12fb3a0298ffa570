"""docs/libraries.md: its versions are the installed ones, and the jobs that it doesn't list as failing pass."""

import importlib.metadata
import os
import re
from pathlib import Path

import pytest
import torch
from torch.utils._pytree import tree_leaves

from cases import libraries
from support import DEVICE, ROOT, output_of

PAGE = (ROOT / "docs/libraries.md").read_text()
WORKING, FAILING = (dict(re.findall(r"^\| `(\S+)` \| (.*?) \|", part, re.M)) for part in PAGE.split("\n## "))
JOBS = {name.removeprefix("case_"): job for name, job in vars(libraries).items() if name.startswith("case_")}


def test_the_versions_and_the_count():
    assert {name: importlib.metadata.version(name) for name in WORKING} == WORKING
    assert f"[{len(JOBS)} small jobs]" in PAGE and FAILING.keys() <= JOBS.keys()


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.xfail(name in FAILING, reason=FAILING.get(name, ""))) for name in JOBS],
)
def test_job(name):
    job, (rtol, atol) = JOBS[name], JOBS[name].tol
    for want, got in zip(tree_leaves(job("cpu")), tree_leaves(job(DEVICE)), strict=True):
        torch.testing.assert_close(got.cpu(), want, equal_nan=True, rtol=rtol, atol=atol)


def test_tortoise_speaks_unedited(tmp_path):
    def speak(switch, precision):
        paths = os.pathsep.join([str(ROOT), str(ROOT / "build/libraries/tortoise"), os.environ["PYTHONPATH"]])
        script = Path(__file__).with_name("tortoise_speaks.py")
        output_of(script, tmp_path, precision, METALOPS_AS_CUDA=switch, PYTHONPATH=paths, CUDA_VISIBLE_DEVICES="")
        return torch.load(tmp_path / "result")

    want, _ = speak(0, "full")
    for precision, dtypes, tolerance in ("full", ["float32"], 1e-4), ("half", ["float16", "float32"], 1e-2):
        got, devices = speak(1, precision)
        assert devices == [f"{DEVICE}:0 torch.{dtype}" for dtype in dtypes]
        torch.testing.assert_close(got, want, rtol=0, atol=tolerance)


def test_lightning_with_two_processes(tmp_path):
    shown = output_of(Path(__file__).with_name("two_fitters.py"), cwd=tmp_path, MASTER_ADDR="127.0.0.1")
    assert "rank 0 agrees" in shown and "rank 1 agrees" in shown
