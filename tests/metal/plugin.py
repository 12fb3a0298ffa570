"""What the other tests do for Metal: leave their kernels for tests/metal, and run on a device without float64."""

import inspect
import re

import pytest
import torch

from torch_metalops import _C

from . import layouts, msl

KERNELS = msl.BUILD.with_name("msl")
NOT_PORTABLE = KERNELS / "not-portable.txt"


def pytest_addoption(parser):
    parser.addoption("--msl", action="store_true", help="write every kernel used to build/msl, as Metal source")
    parser.addoption(
        "--not-portable", action="store_true", help="only the tests that, under --msl, used what Metal lacks"
    )


def pytest_configure():
    _C.testing.watch_kernels()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--not-portable"):
        wanted = set(NOT_PORTABLE.read_text().splitlines())
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in wanted])
        items[:] = [item for item in items if item.nodeid in wanted]


def write_new_kernels():
    KERNELS.mkdir(parents=True, exist_ok=True)
    for name, code, spirv in _C.testing.emit_new_as_msl():
        path = KERNELS / f"{name.split()[0].replace('/', '-')}-{msl.digest(code)}.metal"
        path.with_suffix(".layout").write_text(layouts.assertions(code, spirv))
        path.write_text(f"{code}\n// {name}\n")


@pytest.fixture(autouse=True)
def kernels_for_metal(request):
    before = _C.testing.not_portable_uses()
    yield
    if request.config.getoption("--msl"):
        write_new_kernels()
        if _C.testing.not_portable_uses() > before:
            with NOT_PORTABLE.open("a") as listed:
                listed.write(f"{request.node.nodeid}\n")


def asks_for_float64(item, message):
    """Whether its source, its parameters or the dtypes that it names do, or the sample quoted in its failure."""
    named = [item.function.__globals__.get(word) for word in re.findall(r"\w+", inspect.getsource(item.function))]
    dtypes = [value for value in named if isinstance(value, torch.dtype)]
    parameters = [str(value) for value in item.funcargs.values() if isinstance(value, torch.dtype | str | tuple)]
    text = f"{item.name} {inspect.getsource(item.function)} {dtypes} {parameters} {message}"
    return re.search(r"float64|double|complex128", text) is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A device without float64 must refuse a test that asks for it. Any other test that meets the refusal fails."""
    try:
        return (yield)
    except Exception as error:
        said, refusals = re.subn(r"has no float64; use float32", "", str(error))
        if refusals and asks_for_float64(item, said):
            pytest.xfail("it asks for float64, which this device refuses")
        raise
