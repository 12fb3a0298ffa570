"""Long jobs, on a stand-in whose watchdog ends a command buffer after half a second. No time here is measured."""

import pytest

from metal import host
from support import output_of, run_python

VARIABLE = "AGX_RELAX_CDM_CTXSTORE_TIMEOUT"
STAND_IN = "import ctypes; stand_in = ctypes.CDLL(None)\n"


@pytest.mark.parametrize(
    "work",
    [
        "for _ in range(16): x[:256] @ x",
        "x @ x",
        "with torch.metalops.graph(graph): [(x[:256] @ x).shape for _ in range(16)]\ngraph.replay()",
        "with torch.metalops.graph(graph): x[:256] @ x\nfor _ in range(16): graph.replay()",
    ],
    ids=["a loop", "one product", "a long replay", "short replays"],
)
def test_a_job_that_outlasts_the_watchdog_survives(work):
    code = f"""{STAND_IN}
torch_metalops._C.testing.force_matmul_tier("registers", 1)  # a group for each 128 x 128 results
x, graph = torch.empty(4096, 4096, device="metalops"), torch.metalops.Graph()
{work}
torch.metalops.synchronize()
stand_in.stand_in_longest_command_buffer.restype = ctypes.c_double
print(stand_in.stand_in_longest_command_buffer())
"""
    # Each job has 1024 groups, and so takes 0.6 s.
    assert 0.01 < float(output_of(code=code, **host.preloaded(), STAND_IN_SECONDS_PER_GROUP=6e-4)) < 0.1


@pytest.mark.parametrize(
    ("planting", "seconds", "cause", "is_explained"),
    [
        ("", 1, "Impacting Interactivity", True),
        ("stand_in.stand_in_fail_next_command_buffer(2)", 0, "a planted failure", True),
        ("stand_in.stand_in_fail_next_command_buffer(1)", 0, "a planted failure", False),
    ],
    ids=["one long group", "a timeout", "another failure"],
)
def test_a_kill_is_explained(planting, seconds, cause, is_explained):
    code = f"{STAND_IN}{planting}\ntorch.ones(3, device='metalops').cpu()"
    error = run_python(code=code, **host.preloaded(), STAND_IN_SECONDS_PER_GROUP=seconds).stderr
    assert "RuntimeError: the metalops device was lost" in error and cause in error
    assert ("let the display sleep" in error and VARIABLE in error) == is_explained


@pytest.mark.parametrize(("given", "kept"), [({}, b"1"), ({VARIABLE: 0}, b"0")])
def test_the_watchdog_is_relaxed_unless_the_user_has_chosen(given, kept, monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    code = f"{STAND_IN}stand_in.getenv.restype = ctypes.c_char_p; print(stand_in.getenv(b'{VARIABLE}'))"
    assert output_of(code=code, **host.preloaded() | given) == f"{kept}\n"
