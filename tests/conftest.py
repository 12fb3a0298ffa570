import os

import hypothesis
import pytest

os.environ["METALOPS_FALLBACK"] = "error"
os.environ["_METALOPS_STRICT_TIERS"] = "1"  # or a fast tier that fails to compile would pass as the portable one
pytest.register_assert_rewrite("support")

import torch  # noqa: E402

import torch_metalops  # noqa: E402, F401

pytest_plugins = ["metal.plugin", "support.slice", "support.tested_in"]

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


@pytest.fixture(autouse=True)
def seeded():
    torch.random.default_generator.manual_seed(0)
    yield
    torch.metalops.synchronize()
