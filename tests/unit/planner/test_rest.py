"""On a busy fleet the next tenant comes at once, and a run passes without seeing rest."""

import pytest

from migprobe.api.findings import Reason
from tests.support.fleet_world import PASS, World, labels, node

PHANTOM = Reason.ACTIVE_AT_REST


def always(reason, missed_rest=False):
    return lambda *_: (reason, 0, 1, missed_rest)


BLIND = always(PASS, missed_rest=True)


@pytest.fixture
def failed():
    world = World([node("a")], schedule="@hourly")
    world.play(always(PHANTOM))
    return world


def test_such_a_pass_clears_no_fault_at_rest(failed):
    for _ in range(5):
        failed.next_round(BLIND)
        assert (failed.status.reason, labels(failed)) == (PHANTOM, {"a": "Failed"})


def test_nor_after_an_edit(failed):
    failed.edit(tolerance=0.2)
    failed.play(BLIND)
    assert failed.status.reason == PHANTOM


def test_nor_as_the_repeat_of_a_first_failure():
    world, outcomes = World([node("a")], schedule="@hourly"), iter([always(PHANTOM), BLIND])
    world.play(lambda *_: next(outcomes)())
    assert world.status.reason == PHANTOM


def test_one_that_saw_rest_clears_it_for_good(failed):
    failed.next_round(always(PASS))
    for _ in range(5):
        failed.next_round(BLIND)
        assert failed.status.verdict == "Passed"


def test_it_clears_other_faults_and_is_counted():
    world = World([node("a"), node("b")], schedule="@hourly")
    world.play(always(Reason.READS_LOW))
    world.next_round(lambda name, _: always(PASS, missed_rest=name == "a")())
    assert (world.status.verdict, world.status.coverage.rest_not_seen) == ("Passed", 1)
    assert world.status.coverage.rest_not_seen == 1
