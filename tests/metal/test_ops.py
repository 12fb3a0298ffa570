import shlex
from pathlib import Path

from metal import host
from support import run_python


def run_on_stand_in(*arguments, **environment):
    # Uncaptured, since the stand-in ends the process at a violation.
    pytest = ["-m", "pytest", "-q", "-s", "-p", "no:cacheprovider"]
    cases = Path(__file__).with_name("on_stand_in.py")
    return run_python(*pytest, cases, *arguments, **host.preloaded() | environment)


def test_ops_on_the_stand_in_match_the_cpu():
    finished = run_on_stand_in()
    assert finished.returncode == 0 and " passed" in finished.stdout, finished.stdout + finished.stderr


def test_a_transposed_fragment_is_found():
    spoil = """sed -i 's/ulong2(0), true/ulong2(0), false/' "$1" && """
    compiler = shlex.join(["sh", "-c", f'{spoil} {host.environment()["STAND_IN_COMPILER"]} "$1"', "sh"])
    shown = run_on_stand_in("-k", "bfloat16", STAND_IN_COMPILER=compiler).stdout
    assert "1 failed" in shown and "Mismatched elements" in shown
