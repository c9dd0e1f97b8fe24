"""An edit, or run-now on a one-shot probe, clears no failure without a new run."""

from dataclasses import replace

import pytest

from migprobe.api.findings import Reason
from migprobe.client.following import awaited
from migprobe.report.grid import cells_of, differences
from tests.support.fleet_world import BUSY, HOUR, LOW, PASS, SLICE, SMALL, World, labels, node, only

NO_HISTORY = {"history": {"passed": 0, "failed": 0}}
COVERAGES = ["OneNode", "EveryNode", "EverySlice"]
any_schedule = pytest.mark.parametrize("schedule", [None, "@hourly"])
any_coverage = pytest.mark.parametrize("coverage", COVERAGES)


def failed_on_a(reason=LOW, **spec):
    nodes = [node(name, labels={"name": name}) for name in "ab"]
    world = World(nodes, **NO_HISTORY | spec)
    world.play(only("a", reason))
    assert world.status.reason is reason
    return world


@any_schedule
@any_coverage
@pytest.mark.parametrize("reason", [LOW, Reason.BURNER_FAILED])
def test_a_failure_outlasts_edits_while_its_target_is_busy(reason, coverage, schedule):
    world = failed_on_a(reason, coverage=coverage, schedule=schedule)
    for tolerance in (0.05, 0.06, 0.07):
        world.edit(tolerance=tolerance)
        world.reconcile()
        assert (world.alerts, labels(world)) == ({reason}, {"a": reason.verdict})
        assert "a" in world.play(only("a", BUSY), picked="b")
        assert (world.status.reason, world.alerts) == (reason, {reason})
        assert world.status.findings[-1].facts.variant == "carried_over"
    assert "True" not in world.readiness
    world.run_now("free")
    world.play(picked="b")
    assert (world.status.verdict, world.alerts, labels(world)["a"]) == ("Passed", set(), "Passed")


@any_coverage
def test_run_now_clears_no_failure_of_a_one_shot_probe(coverage):
    world = failed_on_a(coverage=coverage)
    world.run_now("1")
    world.play(only("a", BUSY), picked="b")
    assert world.status.reason is LOW


@any_schedule
@any_coverage
def test_whoever_fixes_a_failure_by_an_edit_waits_for_the_new_run(coverage, schedule):
    world = failed_on_a(coverage=coverage, schedule=schedule)
    world.edit(accept=["ReadsLow"])

    def outcome(*_):
        assert world.conditions == {"Ready": "Unknown", "Reconciling": "True"}
        assert awaited(world.probe)
        return PASS

    assert world.play(outcome)[0] == "a"
    assert world.readiness[-3:] == ["False", "Unknown", "True"]


def test_a_new_failure_is_told_at_once_while_an_old_one_awaits_its_run():
    world = failed_on_a(schedule="@hourly")
    world.edit(tolerance=0.05)
    world.nodes["a"] = replace(world.nodes["a"], changed=world.now)
    world.play(only("b", Reason.BURNER_FAILED))
    assert world.status.reason == "BurnerFailed"
    assert world.alerts == {LOW, "BurnerFailed"}


@any_coverage
@pytest.mark.parametrize("how", ["selector", "resource", "node leaves", "resource leaves"])
def test_a_failure_goes_with_its_target(how, coverage):
    world = failed_on_a(coverage=coverage, resource="nvidia.com/mig-*")
    world.nodes["b"] = replace(world.nodes["b"], devices={SLICE: 1, SMALL: 1})
    edits = {"selector": {"nodeSelector": {"name": "b"}}, "resource": {"resource": SMALL}}
    world.edit(**edits.get(how, {"tolerance": 0.05}))
    if how == "node leaves":
        del world.nodes["a"]
    if how == "resource leaves":
        world.nodes["a"] = node("a", devices={SLICE: 0, "nvidia.com/gpu": 1})
    assert "a" not in world.play(picked="b")
    assert (world.status.verdict, world.alerts) == ("Passed", set())


@any_coverage
def test_a_failure_outlasts_an_edit_while_the_device_plugin_is_down(coverage):
    world = failed_on_a(coverage=coverage, resource="nvidia.com/mig-*")
    world.nodes["a"] = node("a", devices={})
    world.edit(tolerance=0.05)
    world.play(only("a", Reason.RESOURCE_NOT_OFFERED), picked="b")
    assert world.status.reason is LOW


@any_schedule
def test_one_node_coverage_returns_to_each_node_that_had_failed(schedule):
    world = World([node(name) for name in "abc"], schedule=schedule, **NO_HISTORY)
    world.play(lambda node, _: PASS if node == "b" else LOW)
    world.edit(coverage="OneNode")
    world.reconcile()
    assert labels(world) == {"a": "Failed", "c": "Failed"}
    assert world.play(picked="b") == ["a", "c"]
    assert world.readiness == ["Unknown", "False", "Unknown", "True"]


def test_a_one_node_round_ends_although_a_new_failure_stands_before_an_old_one():
    world = World([node("a", 2), node("b")], schedule="@hourly")
    world.play(lambda *_: LOW)
    world.edit(coverage="OneNode")
    assert world.play(lambda *_: LOW) == ["a"]
    world.now = world.status.next_round_at.timestamp()
    world.finish(*world.start(*world.reconcile()), PASS, device=1)
    assert (world.reconcile(), world.status.verdict) == ([], "Failed")


def test_a_busy_slices_failure_is_not_cleared_by_an_edit_and_its_siblings():
    world = World([node("a", 3)], coverage="EverySlice", **NO_HISTORY)
    world.play(lambda _, index: LOW if index == 0 else PASS)
    world.edit(tolerance=0.05)
    world.play(lambda _, index: BUSY if index == 0 else PASS)
    assert (world.status.coverage.failed, world.status.coverage.passed) == (1, 2)


def test_only_after_an_edit_does_a_pass_on_another_device_clear_a_failure_and_then_for_good():
    world = World([node("a", 2)], schedule="@hourly", history={"passed": 0, "failed": 9})
    world.play(lambda *_: (LOW, 0))
    world.next_round(lambda *_: (PASS, 1))
    for tolerance, outcome, verdict in [
        (0.05, BUSY, "Failed"),
        (0.06, (PASS, 1), "Passed"),
        (0.07, BUSY, "Skipped"),
        (0.08, BUSY, "Skipped"),
    ]:
        world.edit(tolerance=tolerance)
        world.play(lambda *_, outcome=outcome: outcome)
        assert world.status.verdict == verdict


def test_a_failure_whose_repeat_an_edit_cancels_counts():
    world = World([node("a"), node("b")], schedule="@hourly")
    world.finish(*world.start(world.reconcile()[0]), LOW)
    world.edit(tolerance=0.05)
    world.play(only("a", BUSY))
    assert world.status.reason is LOW


def test_a_probe_without_a_schedule_tries_the_busy_target_again():
    world = failed_on_a(onNodeChange=True)
    world.edit(tolerance=0.05)
    world.play(only("a", BUSY))
    world.now += 2 * HOUR
    assert (world.play(), world.status.verdict) == (["a"], "Passed")


def test_an_upgrade_brings_back_no_failure_that_an_older_operator_had_dropped():
    world = failed_on_a(schedule="@hourly", history={})
    world.edit(tolerance=0.05)
    world.play(only("a", BUSY))
    stored = world.probe.to_wire()
    del stored["status"]["round"]["revision"]["carriesFrom"]
    world.probe = world.probe.model_validate(stored)
    world.edit(tolerance=0.06)
    world.play(only("a", BUSY))
    assert world.alerts == set()


def test_the_reports_grid_shows_a_failure_from_before_an_edit():
    world = failed_on_a()
    world.edit(tolerance=0.05)
    world.play(only("a", BUSY))
    cells = cells_of(world.status, world.probe.spec.coverage, world.runs.values())
    assert [(cell.node, cell.state) for cell in cells] == [("a", "failed"), ("b", "passed")]
    assert differences(cells, world.status.coverage) == {}


@pytest.mark.parametrize("before", [LOW, PASS])
def test_a_busy_device_gives_one_next_step_after_an_edit(before):
    world = World([node("a", devices={SLICE: 1, SMALL: 1})], resource="nvidia.com/mig-*")
    world.play(world.by_target({SLICE: before}))
    world.edit(tolerance=0.2)
    world.play(world.by_target({SLICE: BUSY}))
    skips = [each for each in world.status.findings if each.reason.verdict == "Skipped"]
    assert {each.reason for each in skips} == {"CoverageIncomplete", BUSY}
    assert len({each.fix for each in skips}) == 1
