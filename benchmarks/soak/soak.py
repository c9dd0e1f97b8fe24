"""Drives one sandbox through the soak, and writes what happens into the ledger."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import psutil

from benchmarks.soak.ledger import STUCK_S, Ledger, Memory
from benchmarks.soak.restarts import Part, Restart
from migprobe.api.findings import Layer
from migprobe.api.resources import API_VERSION, ProbeRun, UtilizationProbe
from migprobe.kube.cluster import ApiError, Cluster, collection, pods
from migsandbox.sandbox import NAMESPACE, Sandbox

T = TypeVar("T")
PROBES = collection(UtilizationProbe)
LABEL = "soak"
"""A node is probed by the probe that this label names."""
HOLD_S, POLL_S, CLEAN_UP_S = 10, 1, 120
SPEC = {
    "resource": "nvidia.com/mig-4g.40gb",
    "coverage": "EveryNode",
    "schedule": "* * * * *",
    "hold": f"{HOLD_S}s",
    # Runs are pruned all along, but each outlasts any time in which the API server is away.
    "history": {"passed": 2, "failed": 3},
}


@dataclass(frozen=True)
class Soak:
    sandbox: Sandbox
    cluster: Cluster
    ledger: Ledger
    operator_pod: str
    probes: Collection[str]

    async def run(self, plan: Sequence[Sequence[Restart]]) -> float:
        """Returns the minutes for which the probe recurred."""
        head = {"apiVersion": API_VERSION, "kind": UtilizationProbe.kind}
        for name in self.probes:
            spec = SPEC | {"nodeSelector": {LABEL: name}}
            await self.cluster.create(PROBES, head | {"metadata": {"name": name}, "spec": spec})
        began = time.time()
        async with asyncio.TaskGroup() as tasks:
            watcher = tasks.create_task(self._watch())
            await self._restart_by(plan)
            minutes = (time.time() - began) / 60
            for name in self.probes:
                suspend = partial(self.cluster.merge, PROBES, name, {"spec": {"suspend": True}})
                await _patiently(suspend)
            await asyncio.sleep(3 * POLL_S)
            await _count_down(self._unjudged, STUCK_S)
            watcher.cancel()
        self.ledger.leftover_pods = await self._clean_up()
        return minutes

    async def _restart_by(self, plan: Sequence[Sequence[Restart]]) -> None:
        first = 60 * (time.time() // 60 + 1)
        print(f"{'Minute':>6}{'Runs':>6}{'RSS MB':>8}  Restarts (runs under way)", flush=True)
        for minute, restarts in enumerate(plan):
            done = []
            for second, part in restarts:
                await asyncio.sleep(first + 60 * minute + second - time.time())
                self.ledger.restarts.append((part, under_way := await self._unjudged()))
                await asyncio.to_thread(self._restart, part)
                done.append(f"{part} ({under_way})")
            # The last minute ends early, before the schedule starts one more round.
            await asyncio.sleep(first + 60 * minute + 58 - time.time())
            runs, megabytes = len(self.ledger.runs), self.ledger.memory[-1].megabytes
            print(f"{minute + 1:6}{runs:6}{megabytes:8.1f}  {', '.join(done)}", flush=True)

    def _restart(self, part: Part) -> None:
        match part:
            case Part.OPERATOR:
                self._operator().kill()
            case Part.PROMETHEUS:
                self.sandbox.prometheus.restart()
            case Part.API_SERVER:
                self.sandbox.control_plane.restart_api_server()

    def _operator(self) -> psutil.Process:
        return psutil.Process(self.sandbox.pid_of(self.operator_pod))

    async def _watch(self) -> None:
        while True:
            with suppress(ApiError):
                await self._look()
            # ValueError: the kubelet is just writing the new process's id.
            with suppress(psutil.NoSuchProcess, ValueError):
                operator = self._operator()
                megabytes = operator.memory_info().rss / 1e6
                self.ledger.memory.append(Memory(time.time(), operator.pid, megabytes))
            await asyncio.sleep(POLL_S)

    async def _look(self) -> None:
        bodies = self.cluster.each(collection(ProbeRun))
        self.ledger.see([ProbeRun.model_validate(body) async for body in bodies], time.time())

    async def _unjudged(self) -> int:
        await _patiently(self._look)
        return self.ledger.under_way

    async def _clean_up(self) -> int:
        """The pods that are left while the probe exists, and then after it is deleted."""
        for_their_logs = {
            run.status.pod
            for run in self.ledger.runs.values()
            if run.status.reason and run.status.reason.layer in (Layer.BURNER, Layer.DEVICE)
        }
        left = await _count_down(lambda: self._pods_but(for_their_logs), CLEAN_UP_S)
        for name in self.probes:
            await _patiently(partial(self.cluster.delete, PROBES, name))
        return max(left, await _count_down(lambda: self._pods_but(set()), CLEAN_UP_S))

    async def _pods_but(self, excused: set[str | None]) -> int:
        names = {pod["metadata"]["name"] async for pod in self.cluster.each(pods(NAMESPACE))}
        return len(names - excused - {self.operator_pod})


async def _patiently(call: Callable[[], Awaitable[T]]) -> T:
    """An API server that has just started may refuse anything."""
    for _ in range(60):
        with suppress(ApiError):
            return await call()
        await asyncio.sleep(POLL_S)
    return await call()


async def _count_down(count: Callable[[], Awaitable[int]], seconds: float) -> int:
    """Waits for a count to reach 0, and returns where it stood at last."""
    deadline = time.monotonic() + seconds
    while (left := await _patiently(count)) and time.monotonic() < deadline:
        await asyncio.sleep(POLL_S)
    return left
