"""What the build would do on a Mac."""

import os
import subprocess
import sys

import pytest

from metal import host, libcxx
from support import ROOT


def test_it_compiles_the_back_end_links_metal_and_takes_nothing_from_the_tests(tmp_path):
    libcxx.plan_for_macos(tmp_path)
    plan = (tmp_path / "build.ninja").read_text().replace("$\n", "")
    words = " ".join(plan.split())
    assert all(f"csrc/gpu/metal/{path.name}" in plan for path in host.BACK_END)
    assert "-bundle -undefined dynamic_lookup" in words and "-framework Metal" in words and "tests/" not in plan


@pytest.mark.parametrize(
    ("machine", "release", "complaint"),
    [("arm64", "26.1", ""), ("arm64", "15.6", "macOS 26 or later"), ("x86_64", "26.1", "M1 or later")],
)
def test_make_says_what_a_mac_lacks(tmp_path, machine, release, complaint):
    commands = {"uname": f'[ "$1" ] && echo {machine} || echo Darwin', "sw_vers": f"echo {release}", "xcode-select": ""}
    for name, body in commands.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHON": sys.executable}
    script = [ROOT / "scripts/install-system-packages", "toolchain"]
    finished = subprocess.run(script, env=environment, capture_output=True, text=True)
    assert finished.returncode == bool(complaint) and complaint in finished.stderr
