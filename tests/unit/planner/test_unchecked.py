"""A pass speaks only for the resources that were checked."""

from dataclasses import replace

import pytest

from migprobe.api.findings import Reason
from migprobe.client.following import awaited
from migprobe.planner.unchecked import Unchecked
from tests.support.fleet_world import BUSY, LOW, PASS, SLICE, SMALL, World, labels, node

ALL = "nvidia.com/mig-*"
COVERAGES = ["OneNode", "EveryNode", "EverySlice"]


def mixed(name, **fields):
    return node(name, devices={SLICE: 1, SMALL: 1}, **fields)


def played(outcomes, names="a", **spec):
    """`outcomes` has the reason by resource, or by node and resource."""
    world = World([mixed(name) for name in names], **{"resource": ALL} | spec)
    world.play(world.by_target(outcomes))
    return world


@pytest.mark.parametrize("coverage", COVERAGES)
def test_a_pass_on_one_resource_does_not_speak_for_another(coverage):
    world = played({SLICE: BUSY}, coverage=coverage)
    status, finding = world.status, world.status.findings[0]
    assert (status.verdict, status.reason) == ("Skipped", "CoverageIncomplete")
    assert (finding.reason, finding.severity) == ("CoverageIncomplete", "error")
    assert world.tally.unchecked == [Unchecked(SLICE, BUSY, has_old_passes=False)]
    assert (finding.facts.variant, SLICE in finding.message) == ("busy", True)
    assert finding.message in status.message
    assert SMALL not in status.message
    assert world.conditions == {"Ready": "False", "Stalled": "True"}
    assert (awaited(world.probe), labels(world)) == (None, {})


@pytest.mark.parametrize("other", [LOW, Reason.BURNER_FAILED, BUSY])
def test_a_failure_comes_first_and_a_probe_that_checked_nothing_keeps_its_reason(other):
    assert played({SLICE: BUSY, SMALL: other}).status.reason is other


def test_a_pass_on_any_node_covers_a_resource_and_labels_only_that_node():
    world = played({("a", SLICE): BUSY}, names="ab")
    assert (world.status.verdict, labels(world)) == ("Passed", {"b": "Passed"})


def test_ready_holds_through_busy_rounds_until_a_resources_pass_is_too_old():
    world = played({}, schedule="@hourly")
    for _ in range(2):
        world.next_round(world.by_target({SLICE: BUSY}))
    assert world.readiness == ["Unknown", "True"]
    for _ in range(3):
        world.next_round(world.by_target({SLICE: BUSY}))
    assert (world.status.reason, labels(world)) == ("CoverageIncomplete", {})
    assert [each.has_old_passes for each in world.tally.unchecked] == [True]
    world.next_round()
    assert world.readiness == ["Unknown", "True", "Unknown", "True"]


@pytest.mark.parametrize("coverage", COVERAGES)
def test_a_resource_that_appears_later_is_unchecked_until_its_turn(coverage):
    world = World([node("a")], resource=ALL, coverage=coverage, schedule="@hourly")
    world.play()
    world.nodes["b"] = node("b")
    world.play()
    assert world.status.verdict == "Passed"
    world.nodes["c"] = mixed("c")
    world.play()
    assert world.status.reason == "CoverageIncomplete"
    assert world.tally.unchecked == [Unchecked(SMALL, None, has_old_passes=False)]
    assert world.status.findings[0].facts.variant == "not_run"
    world.next_round()
    assert world.readiness == ["Unknown", "True", "Unknown", "True"]


@pytest.mark.parametrize("coverage", COVERAGES)
def test_a_resource_that_is_long_gone_is_not_missed_when_its_node_changes(coverage):
    world = played({SLICE: BUSY}, coverage=coverage, schedule="@hourly")
    world.nodes["a"] = node("a", devices={SLICE: 0, SMALL: 7})
    world.next_round()
    world.nodes["a"] = replace(world.nodes["a"], changed=world.now)
    world.play()
    assert world.readiness == ["Unknown", "True"]


@pytest.mark.parametrize("coverage", COVERAGES)
def test_a_device_plugin_that_restarts_does_not_complete_the_coverage(coverage):
    world = played({SLICE: BUSY}, coverage=coverage, schedule="@hourly")
    world.nodes["a"] = node("a", devices={SLICE: 0, SMALL: 0}, changed=world.now)
    world.play()
    assert (world.readiness, labels(world)) == (["Unknown"], {})


def test_many_unchecked_resources_are_counted_and_not_cut_off():
    offers = [f"nvidia.com/mig-{n}g.{'9' * 50}gb" for n in range(10, 40)]
    world = World([node("a", devices=dict.fromkeys([SLICE, *offers], 1))], resource=ALL)
    world.play(world.by_target(dict.fromkeys(offers, BUSY)))
    assert world.status.message.count("nvidia.com/") == 6
    assert "24" in world.status.message


def test_one_node_coverage_labels_no_node_of_which_it_checked_a_part():
    world = World([mixed("a"), mixed("b")], resource=ALL, coverage="OneNode")
    for due, picked in zip(world.reconcile(), "ab", strict=True):
        world.finish(*world.start(due, picked), PASS)
    world.reconcile()
    assert (world.status.verdict, labels(world)) == ("Passed", {})


def test_no_probes_pass_hides_what_another_left_unchecked():
    small, busy = played({}, resource=SMALL), played({SLICE: BUSY})
    assert labels(small) == {"a": "Passed"}
    assert labels(small, busy) == {}
    assert labels(small, played({SLICE: BUSY}, resource=SLICE)) == {}
    assert labels(small, played({}, resource=SLICE, nodeSelector={"x": "y"})) == {"a": "Passed"}
    assert labels(busy, played({}, resource=SLICE)) == {"a": "Passed"}
    assert labels(busy, played({SMALL: LOW}, resource=SMALL)) == {"a": "Failed"}
