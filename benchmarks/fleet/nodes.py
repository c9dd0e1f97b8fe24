"""Stand-in nodes whose pods end at once, and a witness of every burner pod."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from aiohttp import ClientSession

from benchmarks.fleet import instant, remote_write
from migprobe.api.model import Json
from migprobe.kube.cluster import NODES, Cluster, pods

T = TypeVar("T")
TAINT = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
HISTORY_S = 60
"""As many samples as the operator reads at the default scrape interval."""


async def for_all(items: Iterable[T], act: Callable[[T], Awaitable[object]], at_once: int) -> None:
    queue = iter(items)

    async def work() -> None:
        for item in queue:
            await act(item)

    await asyncio.gather(*(work() for _ in range(at_once)))


@dataclass
class Witness:
    """Counts from the API server's own order of events."""

    budget: int
    live: set[str] = field(default_factory=set)
    peak: int = 0
    overruns: int = 0
    pods_on: Counter[str] = field(default_factory=Counter)
    created: asyncio.Event = field(default_factory=asyncio.Event)

    def see(self, change: str, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        if change == "ADDED":
            self.created.set()
            self.live.add(uid)
            self.peak = max(self.peak, len(self.live))
            self.overruns += len(self.live) > self.budget
        elif change == "DELETED" or pod["status"]["phase"] == "Succeeded":
            self.live.discard(uid)


@dataclass
class Nodes:
    cluster: Cluster
    prometheus: ClientSession
    names: list[str]
    witness: Witness
    pod_seconds: float = 0
    faulty: bool = False
    _reported: int = 0

    async def register(self, names: list[str]) -> None:
        async def one(name: str) -> None:
            await self.cluster.create(NODES, node_object(name))
            # Admission gives a new node the not-ready taint.
            await self.cluster.merge(NODES, name, {"spec": {"taints": [TAINT]}})
            await self._store(instant.idle(name, range(now - HISTORY_S, now)))

        now = int(time.time())
        await for_all(names, one, at_once=8)
        self.names += names

    async def serve(self, namespace: str) -> None:
        started: set[str] = set()
        async with asyncio.TaskGroup() as tasks:
            async for change, pod in self.cluster.changes(pods(namespace)):
                if pod["spec"]["containers"][0]["name"] != "burner":
                    continue
                self.witness.see(change, pod)
                uid, node = pod["metadata"]["uid"], pod["spec"].get("nodeName")
                if node and uid not in started:
                    started.add(uid)
                    self.witness.pods_on[node] += 1
                    tasks.create_task(self._run(pod, node))

    async def rest(self, seconds: float) -> None:
        """For this long the exporters report idle devices. Otherwise they only report loads."""
        until, self._reported = time.time() + seconds, self._reported or int(time.time())
        while time.time() < until:
            await asyncio.sleep(2)
            times = range(self._reported, now := int(time.time()))
            await self._store(each for name in self.names for each in instant.idle(name, times))
            self._reported = now

    async def _run(self, pod: Json, node: str) -> None:
        name = pod["metadata"]["name"]
        if self.pod_seconds:
            await self._report(pod, "Running", {"running": {}})
            await asyncio.sleep(self.pod_seconds)
        fault = instant.FAULTS[self.names.index(node) % len(instant.FAULTS)] if self.faulty else ""
        await self._store(instant.loaded(node, name, now := time.time(), fault))
        ended = {"exitCode": 0, "message": json.dumps(instant.report(node, now, fault))}
        await self._report(pod, "Succeeded", {"terminated": ended})

    async def _report(self, pod: Json, phase: str, state: Json) -> None:
        container = {"name": "burner", "image": "burner", "imageID": "", "restartCount": 0}
        status = {
            "phase": phase,
            "containerStatuses": [container | {"ready": False, "state": state}],
        }
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        await self.cluster.merge(pods(namespace), f"{name}/status", {"status": status})

    async def _store(self, series: Iterable[remote_write.Series]) -> None:
        data = remote_write.encode(series)
        async with self.prometheus.post("/api/v1/write", data=data) as response:
            if not response.ok:
                raise RuntimeError(f"Prometheus refused samples: {await response.text()}")


def node_object(name: str) -> Json:
    """With as many labels and images as feature discovery and a kubelet give a GPU node."""
    labels = {f"feature.node.kubernetes.io/stand-in-{n}": "true" for n in range(100)}
    labels |= {"kubernetes.io/hostname": name, "fleet": "true"}
    room = {"cpu": "64", "memory": "512Gi", "pods": "110"}
    room |= {f"nvidia.com/mig-{profile}": "1" for profile in instant.LAYOUT.values()}
    status = {
        "capacity": room,
        "allocatable": room,
        "conditions": [{"type": "Ready", "status": "True"}],
        "images": [{"names": [f"example.com/image-{n}@sha256:{n:064}"]} for n in range(30)],
        "nodeInfo": {"kubeletVersion": "stand-in"},
    }
    return {"metadata": {"name": name, "labels": labels}, "status": status}
