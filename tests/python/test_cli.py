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
    assert ops["aten::to_mkldnn"]["kind"] == "fallback" and ops["torchvision::nms"]["kind"] == "kernel"
    assert all(verdicts["float32"] == "passed" for verdicts in ops["aten::cat.out"]["results"].values())


def test_an_output_that_cannot_be_written(tmp_path):
    finished = run_python("-m", "torch_metalops", "coverage", "--output", tmp_path)
    assert (finished.returncode, finished.stderr) == (1, f"error: cannot write {tmp_path}: Is a directory\n")


SCRIPT = """\
import sys, torch
counts = torch.tensor([3], dtype=torch.uint16, device="metalops")
for _ in range(3):
    counts * 2
counts.sort()
raise ValueError(sys.argv[1:])
"""


def test_check_lists_fallbacks_even_if_the_script_fails(tmp_path):
    (script := tmp_path / "model.py").write_text(SCRIPT)
    finished = run_python("-m", "torch_metalops", "check", script, "--help", "x", METALOPS_FALLBACK="error")
    assert [line.split(maxsplit=3) for line in finished.stdout.splitlines() if line.startswith("aten::")] == [
        ["aten::mul.Tensor", "3", f"{script}:4", "counts * 2"],
        ["aten::sort.stable", "1", f"{script}:5", "counts.sort()"],
    ]
    assert finished.returncode == 1 and finished.stderr.endswith("ValueError: ['--help', 'x']\n")
    assert "runpy" not in finished.stderr


def test_check_says_if_the_device_was_never_used(tmp_path):
    (script := tmp_path / "model.py").write_text("print(__name__)")
    assert output_of("-m", "torch_metalops", "check", script).startswith("__main__\n\nThe script never used the device")
