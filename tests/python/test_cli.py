import json

import torch

from support import DRIVER_ADVICE, NO_DRIVER, ROOT, output_of, run_python


def test_info():
    shown = output_of("-m", "torch_metalops", "info")
    assert f"metalops:0  {torch.metalops.get_device_name()}" in shown and torch.__version__ in shown
    assert ("software driver" in shown) == (torch.metalops.get_device_properties()._details["kind"] == "software")
    assert DRIVER_ADVICE in output_of("-m", "torch_metalops", "info", **NO_DRIVER)


def test_docs_ops_is_fresh(tmp_path):
    output_of("-m", "torch_metalops", "coverage", "--output", tmp_path / "ops.md", **NO_DRIVER)
    assert (tmp_path / "ops.md").read_text() == (ROOT / "docs/ops.md").read_text(), "run `make docs`"


def test_coverage_as_json():
    ops = {
        row["op"]: row for row in json.loads(output_of("-m", "torch_metalops", "coverage", "--format", "json"))["ops"]
    }
    assert ops["aten::cat.out"]["kind"] == "kernel" and "float16" in ops["aten::relu_"]["dtypes"]


def test_an_output_that_cannot_be_written(tmp_path):
    finished = run_python("-m", "torch_metalops", "coverage", "--output", tmp_path)
    assert (finished.returncode, finished.stderr) == (1, f"error: cannot write {tmp_path}: Is a directory\n")
