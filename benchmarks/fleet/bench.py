"""The measurements, each on the cluster that the one before it left."""

import asyncio
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.fleet.instant import RESOURCE
from benchmarks.fleet.nodes import Nodes, Witness
from migprobe.api.model import Json
from migprobe.api.resources import API_VERSION, RUN_NOW, ProbeRun, UtilizationProbe
from migprobe.client.leader import find_leader
from migprobe.kube.cluster import Cluster, collection, pods
from migprobe.planner.names import PROBE_LABEL
from migsandbox.sandbox import NAMESPACE, Sandbox

PROBES, RUNS = collection(UtilizationProbe), collection(ProbeRun)
PAUSE_S = 17
"""A new node has to settle, and a node's next load must not overlap the samples of its last."""
ROUND_LIMIT_S, SLOW_POD_S, IDLE_S = 600, 5, 60
SETTLE_S = 360
"""A blind watch tries again within four minutes, and then has every NodeTrust to write."""


@dataclass(frozen=True)
class Round:
    seconds: float
    cpu_seconds: float
    writes: int
    probe: Json


@dataclass
class Bench:
    sandbox: Sandbox
    cluster: Cluster
    nodes: Nodes
    peak_rss: int = 0

    async def operator(self) -> psutil.Process:
        ours = self.cluster.each(
            pods(NAMESPACE), "app.kubernetes.io/name=migprobe", only_metadata=True
        )
        (name,) = [pod["metadata"]["name"] async for pod in ours]
        return psutil.Process(self.sandbox.pid_of(name))

    def writes(self, leases: bool = False) -> int:
        writes = self.sandbox.control_plane.operators_writes()
        return sum((each.resource == "leases") == leases for each in writes)

    def note_memory(self, operator: psutil.Process) -> None:
        lines = Path(f"/proc/{operator.pid}/status").read_text().splitlines()
        (kib,) = (int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
        self.peak_rss = max(self.peak_rss, 1024 * kib)

    async def apply_to_pod_ms(self, times: int) -> float:
        delays = []
        for node in self.nodes.names[-times:]:
            self.nodes.witness.created.clear()
            began = time.monotonic()
            await self._apply(node, nodeSelector={"kubernetes.io/hostname": node})
            await self.nodes.witness.created.wait()
            delays.append(1000 * (time.monotonic() - began))
            await self._finished(node, 1)
            await self.cluster.delete(PROBES, node)
        return float(median(delays))

    async def round(self, name: str, number: int, **spec: object) -> Round:
        await asyncio.sleep(PAUSE_S)
        operator, writes = await self.operator(), self.writes()
        cpu, began = sum(operator.cpu_times()[:2]), time.monotonic()
        await self._begin(name, number, spec)
        probe = await self._finished(name, number)
        seconds = time.monotonic() - began
        so_far = None
        while so_far != (so_far := self.writes()):  # the last pods and runs are being cleared away
            await asyncio.sleep(2)
        self.note_memory(operator)
        return Round(seconds, sum(operator.cpu_times()[:2]) - cpu, self.writes() - writes, probe)

    async def at_rest(self) -> dict[str, int]:
        """The writes of a minute in which the watch sees a fleet that does not change."""
        await asyncio.sleep(PAUSE_S)
        await self.nodes.rest(SETTLE_S)
        writes, renewals = self.writes(), self.writes(leases=True)
        await self.nodes.rest(IDLE_S)
        found = {
            "idle_writes": self.writes() - writes,
            "idle_lease_renewals": self.writes(leases=True) - renewals,
        }
        leader = await find_leader(self.cluster, time.time())
        watch = leader.watch if leader else None
        if not watch or watch.error or not watch.valid_until:
            raise RuntimeError(f"the watch did not see the resting fleet: {watch}")
        return found

    async def round_with_kills(self, name: str, number: int, kills: int) -> dict[str, int]:
        """Here the pods last for seconds, so that the budget is used up when a kill comes."""
        await asyncio.sleep(PAUSE_S)
        nodes, chance = self.nodes, random.Random(1)
        nodes.witness = witness = Witness(nodes.witness.budget)
        nodes.pod_seconds = SLOW_POD_S
        await self._begin(name, number, {})
        # A round that gets stuck shows as lost runs.
        with suppress(TimeoutError):
            async with asyncio.timeout(ROUND_LIMIT_S):
                for kill in range(kills):
                    # Each life of the operator ends at some point in its share of the round.
                    due = (kill + chance.uniform(0.5, 1)) * 0.9 * len(nodes.names) / kills
                    while witness.pods_on.total() < due:
                        await asyncio.sleep(0.01)
                    self.note_memory(operator := await self.operator())
                    operator.kill()
                    await self._replaced(operator)
                await self._finished(name, number)
        nodes.pod_seconds = 0
        passed = {
            run["spec"]["node"]
            for run in await self.runs_of(name)
            if run["spec"]["attempt"]["round"] == number
            and run["status"].get("verdict") == "Passed"
        }
        return {
            "lost_runs": len(set(nodes.names) - passed),
            "duplicate_pods": witness.pods_on.total() - len(witness.pods_on),
            "budget_overruns": witness.overruns,
            "most_pods_at_once": witness.peak,
        }

    async def runs_of(self, name: str) -> list[Json]:
        return [run async for run in self.cluster.each(RUNS, f"{PROBE_LABEL}={name}")]

    async def _replaced(self, killed: psutil.Process) -> None:
        while True:
            try:
                if await self.operator() != killed:
                    return
            except (psutil.NoSuchProcess, ValueError):
                pass
            await asyncio.sleep(0.05)

    async def _begin(self, name: str, number: int, spec: dict[str, object]) -> None:
        if number == 1:
            await self._apply(name, coverage="EveryNode", **spec)
        else:
            patch = {"metadata": {"annotations": {RUN_NOW: str(number)}}}
            await self.cluster.merge(PROBES, name, patch)

    async def _apply(self, name: str, **spec: object) -> None:
        head = {"apiVersion": API_VERSION, "kind": UtilizationProbe.kind}
        body = {"metadata": {"name": name}, "spec": {"resource": RESOURCE} | spec}
        await self.cluster.create(PROBES, head | body)

    async def _finished(self, name: str, number: int) -> Json:
        async with asyncio.timeout(ROUND_LIMIT_S):
            while True:
                probe = await self.cluster.get(PROBES, name)
                current = probe["status"].get("round", {}) if probe else {}
                if probe and current.get("number") == number and "finishedAt" in current:
                    return probe
                await asyncio.sleep(0.2)


def size(body: Json) -> int:
    return len(json.dumps(body, separators=(",", ":")).encode())
