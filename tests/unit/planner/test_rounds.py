from dataclasses import replace

import pytest

from tests.support.fleet_world import BUSY, HOUR, LOW, PASS, World, node, only

NODES = [node(name) for name in "abc"]


@pytest.fixture
def hourly():
    world = World(NODES, schedule="@hourly")
    assert world.play() == ["a", "b", "c"]
    return world


def test_a_one_shot_runs_once_and_again_for_a_change_of_what_it_checks():
    world = World(NODES)
    assert len(world.play()) == 3
    world.now += 100 * HOUR
    world.edit(history={"passed": 2})
    assert world.play() == []
    world.edit(load="fp32")
    assert len(world.play()) == 3
    assert world.readiness == ["Unknown", "True", "Unknown", "True"]


def test_a_round_starts_on_time_and_not_before(hourly):
    hourly.now = hourly.status.next_round_at.timestamp() - 0.1
    assert hourly.play() == []
    assert len(hourly.next_round()) == 3
    assert (hourly.status.round.number, hourly.status.round.trigger) == (2, "Schedule")
    assert hourly.readiness == ["Unknown", "True"]


def test_times_that_come_up_during_a_round_are_dropped(hourly):
    hourly.now += HOUR
    (name,) = hourly.start(hourly.reconcile()[0])
    hourly.now += 2.5 * HOUR
    assert [due.attempt.round for due in hourly.reconcile()] == [2, 2]
    hourly.finish(name, PASS)
    assert len(hourly.play()) == 2
    assert hourly.status.round.number == 2
    assert hourly.status.next_round_at.timestamp() > hourly.now


@pytest.mark.parametrize(("away", "runs"), [(1.5 * HOUR, 3), (50.5 * HOUR, 0)])
def test_after_an_outage_at_most_one_round_is_made_up(hourly, away, runs):
    hourly.now += away
    assert len(hourly.play()) == runs
    assert hourly.status.next_round_at.timestamp() > hourly.now


def test_a_suspended_probe_keeps_its_verdict_and_makes_nothing_up(hourly):
    hourly.edit(suspend=True)
    hourly.now += 1.5 * HOUR
    assert hourly.play() == []
    assert hourly.status.next_round_at is None
    hourly.edit(suspend=False)
    assert hourly.play() == []
    assert hourly.readiness == ["Unknown", "True"]


@pytest.mark.parametrize("halt", ["Suspended", "Paused"])
def test_a_probe_that_is_halted_from_the_start_says_so_and_runs_later(halt):
    world = World(NODES, suspend=halt == "Suspended")
    world.policy = replace(world.policy, paused=halt == "Paused")
    assert world.play() == []
    assert [(c.type, c.status, c.reason) for c in world.status.conditions] == [
        ("Ready", "Unknown", halt)
    ]
    world.edit(suspend=False)
    world.policy = replace(world.policy, paused=False)
    assert len(world.play()) == 3


def test_run_now_waits_for_the_round_under_way_and_runs_once_for_each_value(hourly):
    hourly.run_now("1")
    hourly.reconcile()
    assert (hourly.status.last_handled_run_now, hourly.status.round.trigger) == ("1", "RunNow")
    hourly.run_now("2")
    hourly.reconcile()
    assert hourly.status.last_handled_run_now == "1"
    assert len(hourly.play()) == 6
    assert hourly.play() == []


def test_run_now_that_is_there_from_the_start_is_handled_by_the_first_round():
    world = World(NODES)
    world.run_now("x" * 10_000)
    assert len(world.play()) == 3
    assert len(world.status.last_handled_run_now) <= 256


def test_run_now_gives_a_failed_one_shot_a_fresh_start():
    world = World(NODES)
    assert len(world.play(only("a"))) == 3
    assert world.conditions == {"Ready": "False", "Stalled": "True"}
    world.run_now("again")
    world.reconcile()
    assert world.conditions == {"Ready": "Unknown", "Reconciling": "True"}
    world.play()
    assert world.conditions == {"Ready": "True"}


def test_a_pass_outlasts_two_busy_rounds_and_then_no_longer_counts(hourly):
    for _ in range(2):
        hourly.next_round(lambda *_: BUSY)
        assert hourly.conditions == {"Ready": "True"}
    for _ in range(2):
        hourly.next_round(lambda *_: BUSY)
    assert hourly.conditions == {"Ready": "Unknown"}
    assert hourly.status.conditions[0].reason == "VerdictTooOld"
    assert (hourly.status.verdict, hourly.status.coverage.stale) == (None, 3)


def test_rounds_that_take_longer_than_their_interval_do_not_go_stale():
    world = World([node("a")], schedule="* * * * *")

    def slowly(*_):
        world.now += 600
        world.reconcile()
        return PASS

    world.play(slowly)
    for _ in range(5):
        world.next_round(slowly)
    assert world.readiness == ["Unknown", "True"]


def test_a_failure_never_grows_too_old_and_a_node_that_is_always_busy_does():
    world = World(NODES, schedule="@hourly", staleAfter="90m")
    world.play(lambda node, _: {"a": LOW, "b": BUSY, "c": PASS}[node])
    assert (world.status.coverage.skipped, world.status.coverage.stale) == (1, 0)
    for _ in range(2):
        world.next_round(lambda node, _: PASS if node == "c" else BUSY)
    covered = world.status.coverage
    assert (covered.failed, covered.stale, covered.passed) == (1, 1, 1)


def test_a_node_is_probed_when_it_joins_or_changes_once_it_has_settled():
    world = World(NODES, onNodeChange=True)
    world.play()
    upgraded = {"nvidia.com/cuda.driver-version.full": "590.1"}
    world.nodes |= {
        "a": node("a", labels=upgraded, changed=world.now, cordoned=True),
        "b": node("b", labels={"unrelated": "label"}),
        "c": node("c", slices=2, changed=world.now),
        "d": node("d", changed=world.now),
    }
    assert world.play() == []
    world.now += 161
    assert world.play() == ["d", "c"]
    world.nodes["a"] = replace(world.nodes["a"], cordoned=False)
    assert world.play() == ["a"]
    assert world.readiness == ["Unknown", "True"]
