"""METALOPS_AS_CUDA changes a process for good, so each test starts one."""

from pathlib import Path

import pytest
import torch

from support import output_of, run_python

PLAIN = "import torch; print(torch.ones(1).cuda().device)"


def test_a_script_written_for_cuda(tmp_path):
    assert output_of("-m", "torch_metalops", "run", Path(__file__).with_name("script.py"), tmp_path) == "done\n"


def test_the_variable_is_enough():
    assert output_of("-c", PLAIN, METALOPS_AS_CUDA=1) == "metalops:0\n"


def test_it_is_off_by_default():
    assert not torch.ones(1, device="metalops").is_cuda and str(torch.device("cuda")) == "cuda"


def test_run_passes_on_arguments_the_switch_and_the_status(tmp_path):
    child = f"subprocess.run([sys.executable, '-c', {PLAIN!r}])"
    (script := tmp_path / "script.py").write_text(f"import subprocess, sys; {child}; print(sys.argv[1:]); sys.exit(3)")
    finished = run_python("-m", "torch_metalops", "run", script, "--help")
    assert (finished.returncode, finished.stdout) == (3, "metalops:0\n['--help']\n")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"METALOPS_AS_CUDA": "yes"}, "use one of: 0, 1"),
        ({"METALOPS_AS_CUDA": 1, "METALOPS_PATCHES": "off"}, "forbids"),
    ],
)
def test_bad_settings(settings, cause):
    assert cause in run_python("-c", PLAIN, **settings).stderr
