"""Devices and nodes change under a probe, and no failure may get lost or come back."""

from dataclasses import replace

import pytest

from migprobe.api.wording import phrase
from tests.support.fleet_world import BUSY, HOUR, LOW, PASS, SLICE, SMALL, World, node, only
from tests.support.scenes import T0

NO_HISTORY = {"schedule": "@hourly", "history": {"passed": 0, "failed": 0}}


def change(world, name, **fields):
    world.nodes[name] = replace(world.nodes[name], changed=world.now, **fields)


def test_one_node_coverage_waits_for_the_failed_nodes_device_plugin():
    world = World([node("a"), node("b")], coverage="OneNode", **NO_HISTORY)
    world.play(only("a"))
    change(world, "a", devices={SLICE: 0})
    assert world.next_round(only("a", BUSY), picked="b") == ["a"]
    assert world.status.verdict == "Failed"


def test_a_pass_does_not_speak_for_a_replaced_node_which_is_tried_until_it_is_free():
    world = World([node("a")], onNodeChange=True)
    world.play()
    change(world, "a", uid="new")
    world.now += 200
    assert world.play(lambda *_: BUSY) == ["a"]
    assert (world.status.verdict, world.play()) == ("Skipped", [])
    world.now += 2 * HOUR
    assert (world.play(), world.status.verdict) == (["a"], "Passed")


def test_failures_outlast_a_gap_in_the_selectors_label():
    nodes = [node(str(n), labels={"ok": "yes"}) for n in range(9)]
    world = World(nodes, nodeSelector={"ok": "yes"}, **NO_HISTORY)
    world.play(lambda node, _: PASS if node == "0" else LOW)
    world.nodes |= {each.name: replace(each, labels={}) for each in nodes[1:]}
    world.play()
    world.nodes = {each.name: each for each in nodes}
    world.play()
    assert world.status.coverage.failed == 8


def test_a_busy_slices_failure_outlasts_a_restart_of_the_device_plugin():
    world = World([node("a", 3)], coverage="EverySlice", **NO_HISTORY)
    world.play(lambda _, index: LOW if index == 0 else PASS)
    world.next_round(lambda _, index: BUSY if index == 0 else PASS)
    for count in (0, 3):
        change(world, "a", devices={SLICE: count})
        world.play()
        assert (world.status.coverage.failed, world.status.coverage.passed) == (1, 2)


@pytest.mark.parametrize("coverage", ["OneNode", "EveryNode"])
def test_the_failure_of_a_resource_that_is_gone_does_not_come_back(coverage):
    nodes = [node("a"), node("cpu", devices={})]
    world = World(nodes, resource="nvidia.com/mig-*", coverage=coverage, schedule="@hourly")
    world.play(only("a"))
    change(world, "a", devices={SLICE: 0, SMALL: 7})
    world.next_round()
    assert world.status.verdict == "Passed"
    if coverage == "EveryNode":
        change(world, "a", labels={"nvidia.com/cuda.driver-version.full": "590.1"})
        world.play()
    assert world.readiness == ["Unknown", "False", "Unknown", "True"]


def test_a_new_resource_on_an_old_node_is_not_stale():
    world = World([node("a")], resource="nvidia.com/mig-*", schedule="@hourly")
    world.play()
    for _ in range(5):
        world.next_round()
    change(world, "a", devices={SLICE: 1, SMALL: 1})
    world.play()
    assert (world.status.coverage.pending, world.status.coverage.stale) == (1, 0)
    world.next_round(lambda *_: BUSY)
    assert world.status.coverage.stale == 0


def test_a_round_waits_for_a_node_that_has_just_changed():
    world = World([node("a"), node("b")])
    change(world, "a")
    assert (world.play(), world.status.verdict) == (["b"], None)
    world.now += 160
    assert (world.play(), world.status.verdict) == (["a"], "Passed")


@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_probe_says_that_it_waits_for_a_new_node(names):
    world = World([node(name, changed=T0) for name in names], coverage="EveryNode")
    assert world.reconcile() == []
    assert world.status.message.endswith(phrase("probe_settling", seconds=160))
