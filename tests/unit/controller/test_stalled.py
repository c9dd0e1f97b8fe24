"""A probe that cannot go on keeps its failures, in the node's label and in the alert's metric."""

import asyncio

import pytest

from migprobe.kube.cluster import NODES, ApiError
from tests.support.fake_clock import simulated
from tests.support.simulation import PROBES, RUNS, simulation

FAILURE = [{"reason": "ReadsLow", "verdict": "Failed", "targets": 1}]


async def one_probe_passes_and_another_fails(sim, coverage="EveryNode"):
    sim.apply("other", coverage="EveryNode")
    await sim.outcome("other")
    sim.telemetry.gains["a"] = 0.72
    sim.apply(coverage=coverage, schedule="@daily")
    await sim.until(lambda: sim.labels()["a"] == "Failed" and "verdict" in sim.status())
    sim.api.log.clear()


def edit(sim, **changes):
    sim.api.update(PROBES, "probe", spec=sim.api.objects[PROBES]["probe"]["spec"] | changes)


def node_writes(sim):
    return [body for path, _, body in sim.api.log if path == NODES]


@pytest.mark.parametrize("coverage", ["OneNode", "EveryNode"])
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"schedule": "often"}, "InvalidSchedule"),
        ({"timeZone": "Mars/Olympus", "tolerance": 0.2}, "InvalidTimeZone"),
        ({"nodeSelector": {"pool": None}}, "InvalidNodeSelector"),
        ({"nodeSelector": {"kubernetes.io/hostname": ""}}, "InvalidNodeSelector"),
    ],
)
@simulated
async def test_a_typo_clears_no_failure_and_nor_does_a_restart(changes, reason, coverage):
    async with simulation("ab", node_label=True) as sim:
        operator = sim.start_operator()
        await one_probe_passes_and_another_fails(sim, coverage)
        edit(sim, **changes)
        await asyncio.sleep(10)
        operator.cancel()
        sim.start_operator()
        await asyncio.sleep(200)
        assert sim.status()["conditions"][0]["reason"] == reason
        assert (sim.labels(), node_writes(sim)) == ({"a": "Failed", "b": "Passed"}, [])
        written = (body["status"] for path, _, body in sim.api.log if path == PROBES)
        assert all(status["causes"] == FAILURE for status in written)


@pytest.mark.parametrize(("refused", "causes"), [("coverage", FAILURE), ("causes", None)])
@simulated
async def test_a_refused_status_clears_no_failure(refused, causes):
    async def validate(_, path, body):
        if is_refusing and path == f"{PROBES}/probe/status" and refused in body["status"]:
            raise ApiError(422, "Unsupported value")

    is_refusing = False
    async with simulation(node_label=True) as sim:
        sim.start_operator(validate)
        await one_probe_passes_and_another_fails(sim)
        is_refusing = True
        edit(sim, schedule="@weekly")
        await asyncio.sleep(200)
        assert sim.status()["conditions"][0]["reason"] == "StatusRefused"
        assert (sim.status().get("causes"), node_writes(sim)) == (causes, [])


@pytest.mark.parametrize("how", ["deselected", "runs deleted", "repaired"])
@simulated
async def test_a_failure_that_would_not_count_for_a_valid_spec_does_not_come_back(how):
    async with simulation(node_label=True) as sim:
        sim.start_operator()
        await one_probe_passes_and_another_fails(sim)
        if how == "deselected":
            edit(sim, nodeSelector={"pool": "another"})
        elif how == "repaired":
            sim.telemetry.gains.clear()
            edit(sim, tolerance=0.2)
        await asyncio.sleep(100)
        edit(sim, schedule="often")
        await asyncio.sleep(10)
        if how == "runs deleted":
            for name in [each for each in sim.api.objects[RUNS] if each.startswith("probe")]:
                sim.api.remove(RUNS, name)
        await asyncio.sleep(10)
        assert (sim.labels(), sim.status().get("causes")) == ({"a": "Passed"}, None)
