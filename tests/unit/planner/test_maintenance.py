import json
from dataclasses import replace

import pytest

from migprobe.judge import judge
from migprobe.planner import dra, node_steps
from migprobe.planner.steps import first_evidence, follow_pod
from tests.support.builders import CREATED, SETTINGS, ended, pod, resource
from tests.support.fleet_world import SLICE, node
from tests.support.scenes import T0, phase, report

NODE = node("n")
CHANGES = {
    "cordoned": {"n": replace(NODE, cordoned=True)},
    "not ready": {"n": replace(NODE, ready=False)},
    "changing its MIG layout": {
        "n": replace(NODE, labels={"nvidia.com/mig.config.state": "pending"})
    },
    "no longer offers": {"n": replace(NODE, devices={SLICE: 0})},
    "left the cluster": {},
}


EVICTED = [{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}]


def with_maintenance(step, nodes, paused):
    return node_steps.with_maintenance(step, nodes, paused, T0)


def step(burner, after=0, **spec):
    run = resource(spec=spec)
    return follow_pod(run, burner, first_evidence(run, SETTINGS), SETTINGS, T0 + after)


@pytest.mark.parametrize("words", CHANGES)
@pytest.mark.parametrize(
    "burner",
    [
        pod({"running": {}}),
        pod({"running": {}}, deleted=True),
        pod(deleted=True, conditions=EVICTED),
    ],
)
def test_maintenance_stops_a_burner_and_explains_its_eviction(words, burner):
    (finding,) = with_maintenance(step(burner), CHANGES[words], paused=False).findings
    assert finding.reason == "NodeInMaintenance"
    assert words in finding.message


def test_an_eviction_from_a_node_in_service_is_no_failure():
    evicted = with_maintenance(
        step(pod(deleted=True, conditions=EVICTED)), {"n": NODE}, paused=False
    )
    assert (evicted.verdict, evicted.reason) == ("Skipped", "Preempted")


def test_the_pause_switch_stops_a_burner_and_nothing_else_does():
    running = step(pod({"running": {}}))
    assert with_maintenance(running, {"n": NODE}, paused=False) == running
    assert "pause switch" in with_maintenance(running, {"n": NODE}, paused=True).findings[0].message


@pytest.mark.parametrize("words", CHANGES)
def test_maintenance_discards_no_finished_load_and_no_wrong_result(words):
    wrong = report(phases=[phase(1, 0, 60, wrong=5)], error="stopped by SIGTERM")
    for kept in (step(ended()), step(ended(json.dumps(wrong), 3, deleted=True))):
        assert with_maintenance(kept, CHANGES[words], paused=True) == kept


@pytest.mark.parametrize("words", CHANGES)
def test_telemetry_is_not_blamed_if_more_than_a_cordon_came_after_the_load(words):
    evidence = step(ended(), after=1000).evidence.adding(telemetry={"queries": [], "time": 0})
    expected = "SeriesMissing" if words == "cordoned" else "NodeInMaintenance"
    assert with_maintenance(judge(evidence), CHANGES[words], paused=False).reason == expected


def test_a_busy_node_is_skipped_within_seconds_but_a_slow_scheduler_is_awaited():
    refused = {"type": "PodScheduled", "reason": "Unschedulable", "lastTransitionTime": CREATED}
    busy = pod(node=None, conditions=[refused | {"status": "False"}])
    assert step(busy, after=1, node="n").reason == "NoFreeDevice"
    assert step(busy, after=1).stage == "Starting"
    assert step(pod(node=None), after=100, node="n").stage == "Starting"


@pytest.mark.parametrize(
    ("request_", "status", "since", "wanted"),
    [
        ({"exactly": {"deviceClassName": "mig"}}, {}, T0 - 9, True),
        ({"firstAvailable": [{"deviceClassName": c} for c in ("x", "mig")]}, {}, T0 - 9, True),
        ({"exactly": {"deviceClassName": "nic"}}, {}, T0 - 9, False),
        ({"exactly": {"deviceClassName": "mig"}}, {"allocation": {}}, T0 - 9, False),
        ({"exactly": {"deviceClassName": "mig"}}, {}, T0 - 1, False),
    ],
)
def test_a_burner_yields_to_a_newer_claim_that_waits(request_, status, since, wanted):
    body = {"metadata": {"creationTimestamp": CREATED}, "status": status}
    claim = dra.Claim.of(body | {"spec": {"devices": {"requests": [request_]}}})
    assert dra.is_wanted("mig", [claim], since) is wanted
