"""Runs Python on one of the drivers that `make test-drivers` unpacks."""

from support import ROOT, output_of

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


def output_on(driver, *arguments, **keywords):
    return output_of(*arguments, launcher=(ROOT / "scripts/on-driver", driver), cwd=ROOT, **keywords)
