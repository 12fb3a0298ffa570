"""`pytest --slice`: of the tests under tests/ops, only a few of each family. Any others that are named run whole."""

import collections

import pytest

TESTS_PER_FILE = 3


def pytest_addoption(parser):
    parser.addoption("--slice", action="store_true", help="of tests/ops, run only a few ops of each family")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slice"):
        return
    groups = collections.defaultdict(list)
    for item in items:
        if item.path.name == "test_manifest_ops.py" and hasattr(item, "callspec"):
            groups[item.callspec.params["op"].entry.topic].append(item)
        elif item.path.is_relative_to(config.rootpath / "tests/ops"):
            groups[item.path].append(item)
    dropped = set()
    for group in groups.values():
        dropped.update(set(group) - {group[len(group) * i // TESTS_PER_FILE] for i in range(TESTS_PER_FILE)})
    config.hook.pytest_deselected(items=[item for item in items if item in dropped])
    items[:] = [item for item in items if item not in dropped]
