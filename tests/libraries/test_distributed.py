from pathlib import Path

import pytest
import torch

from support import output_of


@pytest.mark.parametrize("script", ["two_ranks.py", "two_trainers.py"])
def test_two_processes_under_torchrun(script, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--local-addr=127.0.0.1"]
    choice = {"ACCELERATE_TORCH_DEVICE": "metalops"} if torch.cuda.is_available() else {}
    shown = output_of(*launcher, "--rdzv-endpoint=127.0.0.1:0", Path(__file__).with_name(script), tmp_path, **choice)
    assert "rank 0 agrees" in shown
    assert "rank 1 agrees" in shown


def test_every_collective_is_staged():
    """PyTorch's own kernel would hand the device's memory to a back end that reads it as the CPU's."""
    names = {name for name in torch._C._dispatch_get_all_op_names() if name.startswith("c10d::")}
    served = {name for name in names if torch._C._dispatch_has_kernel_for_dispatch_key(name, "PrivateUse1")}
    assert "c10d::allreduce_" in served
    assert {name for name in served if "torch/collectives.cpp" not in torch._C._dispatch_dump(name)} == set()
