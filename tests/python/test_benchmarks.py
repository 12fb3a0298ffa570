import re
from pathlib import Path

import pytest

from benchmarks.__main__ import report
from benchmarks.measure import OUT_OF_MEMORY, Measurement, select
from support import output_of

RIGHT, OTHER = (Measurement(2.0, [value], 8, 0, 0) for value in (1.0, 2.0))


def test_on_a_mac_mps_runs_without_our_device_and_its_failures_are_rows():
    shown = output_of(Path(__file__).with_name("bench_on_a_mac.py"), METALOPS_AUTOLOAD=1, PYTORCH_ENABLE_MPS_FALLBACK=1)
    assert re.search(r"(?s)paste.*system: .* GiB, Python .*mps: MPS, torch .*metalops: .*\| +mps, µs", shown)
    lines = [[cell.strip() for cell in line.split("|")] for line in shown.splitlines() if line.startswith("| wide")]
    rows = {cells[2]: cells[6:8] for cells in lines}
    assert rows["lacking"][0] == "skipped" and rows["lacking"][1].startswith("mps: NotImplementedError: The operator")
    assert rows["crashing"] == ["skipped", "mps: its process died"]
    assert rows["large"] == ["skipped", "mps: out of memory; metalops: out of memory"]
    assert re.fullmatch(r"[\d.]+x", rows["plain"][0])


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        (RIGHT, RIGHT, "1.00x"),
        (OTHER, RIGHT, "WRONG"),
        ("its process died", RIGHT, "FAILED"),
        (OUT_OF_MEMORY, RIGHT, "skipped"),
        ("ModuleNotFoundError", "ModuleNotFoundError", "skipped"),
    ],
)
def test_only_our_faults_fail_the_run(ours, theirs, verdict, capsys):
    row = select("^limit")[0]
    assert report([row], {row.label: ours}, {row.label: theirs}, "mps") == (not verdict.isupper())
    assert verdict in capsys.readouterr().out


def test_a_label_names_one_row():
    labels = [row.label for row in select("")]
    assert len(set(labels)) == len(labels)
