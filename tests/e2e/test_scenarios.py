"""The scenarios of the real node, on its stand-in."""

import pytest

from benchmarks.node.play import on_stand_ins
from benchmarks.node.scenarios import SCENARIOS


@pytest.fixture(scope="module")
def results(programs):
    return on_stand_ins(programs, SCENARIOS)


@pytest.mark.parametrize("name", [each.name for each in SCENARIOS])
def test_the_scenario(results, name):
    assert results[name].problem is None
