"""`pytest --tested-in`: each test file that runs must call, on the device, the ops whose `tested_in` names it."""

import os
import shutil

import pytest

from torch_metalops import _C, _manifest
from torch_metalops._cli.selftest.samples import is_defined
from torch_metalops._manifest import schemas

VARIABLE = "_METALOPS_OP_LOG"


def pytest_addoption(parser):
    parser.addoption("--tested-in", action="store_true", help="check the manifest's tested_in; needs whole files")


def _folder(config):
    return config.rootpath / "build/called"


def _is_in_charge(config):
    return config.getoption("--tested-in") and not hasattr(config, "workerinput")


def pytest_sessionstart(session):
    if _is_in_charge(session.config):
        shutil.rmtree(_folder(session.config), ignore_errors=True)


def pytest_runtest_setup(item):
    log = _folder(item.config) / item.path.relative_to(item.config.rootpath / "tests").with_suffix(".txt")
    if item.config.getoption("--tested-in") and os.environ.get(VARIABLE) != str(log):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.touch()
        os.environ[VARIABLE] = str(log)  # for the processes that a test starts
        _C.testing.log_ops(str(log))


def never_called(folder):
    logs = {str(log.relative_to(folder).with_suffix(".py")): log.read_text().split() for log in folder.rglob("*.txt")}
    return [
        f"tests/{op.entry.tested_in} never calls {op.entry.op} on the device"
        for op in schemas.resolve(_manifest.load())
        if op.entry.tested_in in logs and is_defined(op)
        if not {name.removeprefix("aten::") for name in logs[op.entry.tested_in]} & set(op.names)
    ]


def pytest_sessionfinish(session):
    if _is_in_charge(session.config) and (problems := never_called(_folder(session.config))):
        print("", *problems, sep="\n")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
