"""Probes and runs from their creation to their verdict, through the real reconcilers."""

import asyncio

import pytest

from migprobe.api.resources import RUN_NOW, ProbeRun
from migprobe.kube.cluster import EVENTS, NODES
from migprobe.planner import dra
from migprobe.planner.budget import Budget
from tests.support.fake_clock import simulated
from tests.support.fake_cluster import now
from tests.support.simulation import PODS, PROBES, RUNS, SLICE, simulation

PASSED = ("Passed", "TelemetryAgrees")


@pytest.mark.parametrize(("gain", "outcome"), [(1, PASSED), (0.72, ("Failed", "ReadsLow"))])
@simulated
async def test_a_probe_goes_through_its_stages_to_a_verdict_and_then_writes_nothing(gain, outcome):
    async with simulation() as sim:
        sim.telemetry.gains["a"] = gain
        sim.start_operator()
        sim.apply()
        assert await sim.outcome() == outcome
        assert sim.reasons(RUNS)[-3:] == ["Loading", "Measuring", outcome[1]]
        assert [each["reason"] for each in sim.api.created(EVENTS)] == [outcome[1]]
        changes = len(sim.api.log)
        await asyncio.sleep(600)
        assert len(sim.api.log) == changes


@simulated
async def test_a_fleet_keeps_to_its_budget_and_labels_its_nodes():
    async with simulation("abcde", budget=2, node_label=True) as sim:
        sim.telemetry.gains["c"], sim.busy = 0.72, {"d"}
        sim.start_operator()
        sim.apply(coverage="EveryNode")
        assert await sim.outcome() == ("Failed", "ReadsLow")
        await asyncio.sleep(2)
        assert (sim.most_burners, sim.api.objects[PODS]) == (2, {})
        passed = dict.fromkeys("abe", "Passed")
        assert sim.labels() == passed | {"c": "Failed", "d": None}
        sim.api.remove(PROBES, "probe")
        await sim.until(lambda: not any(sim.labels().values()))


@simulated
async def test_a_cancelled_runs_burner_is_not_taken_for_a_tenant():
    async with simulation() as sim:
        sim.settings = sim.settings.model_copy(update={"budget": Budget(runs_per_node=3)})
        sim.start_operator()
        sim.apply(coverage="EveryNode")
        (pod,) = await sim.until(lambda: sim.burners)
        # The garbage collector is slow, as it is for half a minute after the CRDs are installed.
        sim.api.update(PODS, pod, metadata={"ownerReferences": []})
        sim.api.remove(PROBES, "probe")
        sim.apply("next", coverage="EveryNode")
        assert await sim.outcome("next") == PASSED


@simulated
async def test_a_restart_takes_no_label_off():
    async with simulation(node_label=True) as sim:
        operator = sim.start_operator()
        sim.apply(coverage="EveryNode", schedule="@daily")
        await sim.until(lambda: sim.labels() == {"a": "Passed"})
        changes = len(sim.api.log)
        operator.cancel()
        sim.start_operator()
        await asyncio.sleep(60)
        assert len(sim.api.log) == changes


@simulated
async def test_a_label_goes_if_the_last_probe_was_deleted_while_the_operator_was_down():
    async with simulation(node_label=True) as sim:
        operator = sim.start_operator()
        sim.apply(coverage="EveryNode")
        await sim.until(lambda: sim.labels() == {"a": "Passed"})
        operator.cancel()
        sim.api.remove(PROBES, "probe")
        sim.start_operator()
        await asyncio.sleep(5)
        assert sim.labels() == {"a": None}


@simulated
async def test_a_recurring_probe_repeats_a_failure_and_recovers_on_run_now():
    async with simulation() as sim:
        sim.telemetry.gains["a"] = 0.72
        sim.start_operator()
        sim.apply(schedule="@daily", history={"failed": 0})
        assert await sim.outcome() == ("Failed", "ReadsLow")
        assert len(sim.api.created(PODS)) == 2
        sim.telemetry.gains.clear()
        sim.api.update(PROBES, "probe", {"annotations": {RUN_NOW: "1"}})
        await sim.until(lambda: sim.status()["verdict"] == "Passed")
        await sim.until(lambda: list(sim.api.objects[RUNS]) == [sim.status()["run"]])


@simulated
async def test_a_preempted_run_is_skipped_and_the_next_gets_its_slot():
    async with simulation(budget=1) as sim:
        sim.start_operator()
        sim.apply("first")
        (pod,) = await sim.until(lambda: sim.burners)
        sim.apply("second")
        await sim.until(lambda: "Queued" in sim.reasons(PROBES))
        why = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
        sim.api.update(PODS, pod, status=sim.status(pod, PODS) | {"conditions": [why]})
        assert await sim.outcome("first") == ("Skipped", "Preempted")
        assert await sim.outcome("second") == PASSED
        assert sim.most_burners == 1


@simulated
async def test_a_cordon_stops_the_burner():
    async with simulation() as sim:
        sim.start_operator()
        sim.apply()
        await sim.until(lambda: sim.burners)
        sim.api.update(NODES, "a", spec={"unschedulable": True})
        await sim.until(lambda: not sim.burners, within=3)
        assert await sim.outcome() == ("Skipped", "NodeInMaintenance")


@simulated
async def test_a_burner_gives_its_device_to_a_tenants_claim():
    async with simulation(dra_enabled=True) as sim:
        device = {"attributes": {"type": {"string": "gpu"}}}
        spec = {"driver": dra.DRIVER, "nodeName": "a", "devices": [device]}
        sim.api.add(f"/apis/{dra.API}/resourceslices", {"metadata": {"name": "a"}, "spec": spec})
        sim.start_operator()
        sim.apply(kind=ProbeRun, resource=None, deviceClass="gpu.nvidia.com")
        await sim.until(lambda: sim.burners)
        spec = {"devices": {"requests": [{"exactly": {"deviceClassName": "gpu.nvidia.com"}}]}}
        metadata = {"name": "train", "namespace": "tenant", "creationTimestamp": now()}
        sim.api.add(f"/apis/{dra.API}/resourceclaims", {"metadata": metadata, "spec": spec})
        assert await sim.outcome(path=RUNS) == ("Skipped", "Preempted")


@pytest.mark.parametrize(
    ("kind", "spec", "reason"),
    [
        ({}, {"schedule": "often"}, "InvalidSchedule"),
        ({"kind": ProbeRun}, {"nodeSelector": {"pool": None}}, "InvalidNodeSelector"),
    ],
)
@simulated
async def test_an_invalid_spec_is_stalled_and_starts_no_pod(kind, spec, reason):
    async with simulation() as sim:
        sim.start_operator()
        sim.apply(**kind, **spec)
        await asyncio.sleep(60)
        assert (sim.reasons(PROBES) + sim.reasons(RUNS), sim.api.created(PODS)) == ([reason], [])


@pytest.mark.parametrize("coverage", ["OneNode", "EveryNode"])
@simulated
async def test_a_resource_that_no_node_offers_is_skipped(coverage):
    async with simulation() as sim:
        sim.start_operator()
        sim.apply(resource="nvidia.com/gpu", coverage=coverage)
        assert await sim.outcome() == ("Skipped", "ResourceNotOffered")
        assert sim.status()["evidence"]["offers"]["resources"] == [SLICE]


@simulated
async def test_the_pause_switch_starts_no_pod():
    async with simulation(paused=True) as sim:
        sim.start_operator()
        sim.apply()
        sim.apply(kind=ProbeRun)
        await asyncio.sleep(60)
        assert (sim.reasons(PROBES), sim.reasons(RUNS)) == (["Paused"], ["Queued"])
        assert not sim.api.created(PODS)


@pytest.mark.parametrize(
    ("path", "spec"),
    [
        (PROBES, {}),
        (PROBES, {"coverage": "EveryNode"}),
        (RUNS, {"kind": ProbeRun}),
        (RUNS, {"kind": ProbeRun, "node": "a"}),
    ],
)
@simulated
async def test_a_node_that_was_just_labelled_is_found_although_its_watch_is_late(path, spec):
    async with simulation() as sim:
        sim.watch_lag[NODES] = 5
        sim.start_operator()
        await asyncio.sleep(1)
        sim.api.update(NODES, "a", {"labels": {"pool": "new"}})
        sim.apply(nodeSelector={"pool": "new"}, **spec)
        assert await sim.outcome(path=path) == PASSED


@pytest.mark.parametrize("event", ["restart", "pruning"])
@simulated
async def test_the_pod_of_an_old_run_is_no_other_burner(event):
    async with simulation("ab") as sim:
        operator = sim.start_operator()
        sim.apply("old", kind=ProbeRun, node="a")
        await asyncio.sleep(1000)
        sim.apply("new", kind=ProbeRun, node="b")
        await sim.until(lambda: sim.burners)
        if event == "pruning":
            sim.api.remove(RUNS, "old")
        else:
            operator.cancel()
            sim.api.objects[PODS] = dict(sorted(sim.api.objects[PODS].items()))
            sim.start_operator()
        assert await sim.outcome("new", RUNS) == PASSED
        assert "otherBurners" not in sim.status("new", RUNS)["evidence"]
