"""Tests that play a load in real time mostly wait, so `make test` runs them side by side. They need
the CPU at once when they wake, so everything else yields to them."""

import os
import shlex

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Each runs in one process, from its start to its end. The longest come first.
REAL_TIME = (
    "tests/e2e/fleet/",
    "tests/e2e/runs/",
    "tests/e2e/test_demo.py",
    "tests/e2e/test_scenarios.py",
    "tests/integration/chart/test_release.py",
    "tests/acceptance/",
    "tests/integration/local/test_check.py",
    "tests/integration/burner/test_command.py",
    "tests/integration/monitoring/test_prometheus.py",
)
YIELDING = 10


def pytest_addoption(parser):
    parser.addoption("--real-node", action="store_true", help="run tests/node, which needs root")


def place_of(item):
    places = (place for place, start in enumerate(REAL_TIME) if item.nodeid.startswith(start))
    return next(places, len(REAL_TIME))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=place_of)
        for item in items:
            group = (*REAL_TIME, item.nodeid.partition("::")[0])[place_of(item)]
            item.add_marker(pytest.mark.xdist_group(group))


def pytest_runtest_setup(item):
    # There is no way back, but by now the real-time tests have all been handed out.
    if hasattr(item.config, "workerinput") and place_of(item) == len(REAL_TIME):
        os.nice(max(YIELDING - os.nice(0), 0))


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    # Not at the top, so that the GPU tests run without the sandbox's libraries.
    from migsandbox.programs import PROGRAMS, find_programs

    found, folder = find_programs(), tmp_path_factory.mktemp("programs")
    for name in PROGRAMS:
        nice = "" if name == "prometheus" else f"nice -n {YIELDING}"
        (folder / name).write_text(
            f'#!/bin/sh\nexec {nice} {shlex.quote(str(found / name))} "$@"\n'
        )
        (folder / name).chmod(0o755)
    return folder
