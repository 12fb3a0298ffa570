from pathlib import Path

from support import output_of


def test_two_processes_under_torchrun():
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--local-addr=127.0.0.1"]
    shown = output_of(*launcher, "--rdzv-endpoint=127.0.0.1:0", Path(__file__).with_name("two_ranks.py"))
    assert "rank 0 agrees" in shown
    assert "rank 1 agrees" in shown
