"""What is left of a node's name when a variable is unset must not stand for any node."""

import json

import pytest

from migprobe.api.resources import ProbeRun
from migprobe.planner.invalid import InvalidSpec
from migprobe.planner.selectors import LAST_APPLIED, check_selector
from tests.support.builders import resource
from tests.support.fleet_world import World, node

HOSTNAME = "kubernetes.io/hostname"


def applied(world, text):
    metadata = world.probe.metadata.model_copy(update={"annotations": {LAST_APPLIED: text}})
    world.probe = world.probe.model_copy(update={"metadata": metadata})
    return world


@pytest.mark.parametrize(("label", "value"), [(HOSTNAME, None), (HOSTNAME, ""), ("pool", None)])
def test_a_label_without_a_value_stalls_the_probe(label, value):
    with pytest.raises(InvalidSpec, match=rf"spec\.nodeSelector.*{label}") as caught:
        World([node("a")], nodeSelector={label: value}).reconcile()
    assert caught.value.reason == "InvalidNodeSelector"


def test_another_label_may_be_empty():
    world = World([node("a"), node("b", labels={"role": ""})], nodeSelector={"role": ""})
    assert world.play() == ["b"]


def test_a_null_that_kubectl_has_dropped_counts_until_the_label_has_a_value():
    text = json.dumps({"spec": {"nodeSelector": {"pool": None}}})
    world = applied(World([node("a", labels={"pool": "x"})]), text)
    with pytest.raises(InvalidSpec, match="pool"):
        world.reconcile()
    world.edit(nodeSelector={"pool": "x"})
    assert world.play() == ["a"]


@pytest.mark.parametrize("text", ["", "{", "[]", "[" * 9999, '{"spec": {"nodeSelector": null}}'])
def test_any_other_annotation_of_kubectls_is_no_obstacle(text):
    assert applied(World([node("a")]), text).play() == ["a"]


def test_a_run_with_a_null_node_is_refused_unless_an_older_operator_wrote_it():
    check_selector(resource(ProbeRun))
    check_selector(resource(ProbeRun, {"node": None, "attempt": {"round": 1, "number": 1}}))
    with pytest.raises(InvalidSpec, match=r"spec\.node "):
        check_selector(resource(ProbeRun, {"node": None}))
