"""Runs Python on one of the drivers that `make test-drivers` unpacks."""

import os
import subprocess
import sys
import textwrap

from support import ROOT

# For scripts/on-driver.
GPUS = {
    "RDNA2": "radeon:navi21",
    "RDNA3": "radeon:navi31",
    "RDNA4": "radeon:gfx1201",
    "AMD APU": "radeon:strix1",
    "Polaris": "radeon:polaris10",
    "Tiger Lake": "intel:tgl",
    "Arc A": "intel:dg2",
    "Arc B": "intel:bmg",
    "Ampere": "nouveau:172",
}


def output_on(driver, *arguments, code=None, **environment):
    if code is not None:
        arguments = ("-c", "import torch, torch_metalops\n" + textwrap.dedent(code))
    command = [ROOT / "scripts/on-driver", driver, sys.executable, *arguments]
    finished = subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout
