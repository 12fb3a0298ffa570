import os

import hypothesis
import pytest

os.environ["METALOPS_FALLBACK"] = "error"
pytest.register_assert_rewrite("support")

import torch  # noqa: E402

from torch_metalops import _C  # noqa: E402

# Workers, and a software driver's threads, already fill the cores.
torch.set_num_threads(1)
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all-dtypes", action="store_true", help="test each manifest op in every dtype, not just three")
    parser.addoption("--msl", action="store_true", help="also have Slang emit every kernel used as Metal source")


@pytest.fixture(autouse=True)
def seeded_and_portable(request):
    torch.random.default_generator.manual_seed(0)
    yield
    torch.metalops.synchronize()
    if request.config.getoption("--msl"):
        for name, code in _C.emit_new_as_msl():
            assert "[[kernel]] void run(" in code, name
            # Slang emits these without complaint, although Metal has no such thing.
            for foreign in ("BFloat16Type", "double", "atomic_ulong", "atomic_long", "atomic_half"):
                assert foreign not in code, f"{name} uses {foreign}"
