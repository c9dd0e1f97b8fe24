"""Faults that are injected during a run, under the real kubelet or its stand-in."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from kubernetes.aio.client import CoreV1Api

from migsandbox.nodes import Device, Node, tenant
from migsandbox.simulated import activity_log

POLL_S = 0.2
INTO_THE_LOAD_S = 2
REREGISTRATION_S = 4
"""How long the device plugin takes to register with a restarted kubelet."""
ALLOCATE_ERROR = "error getting MIG device: not found (simulated)"


class Plugin(Protocol):
    async def mark_unhealthy(self, devices: list[Device]) -> None: ...
    async def stop(self) -> None: ...


async def inject_under_load(
    api: CoreV1Api, node: Node, folder: Path, registry: str, plugin: Plugin
) -> None:
    fault = node.fault
    if not (fault.preempts or fault.turns_unhealthy or fault.plugin_stops):
        return
    logs = [activity_log(folder, node, device) for device in node.devices]
    await _until(lambda: any(log.exists() and log.stat().st_size for log in logs))
    await asyncio.sleep(INTO_THE_LOAD_S)
    if fault.preempts:
        pod: Any = tenant(node, registry)
        await api.create_namespaced_pod("default", pod)
    elif fault.turns_unhealthy:
        await plugin.mark_unhealthy(node.devices[:1])
    else:
        await plugin.stop()


def pull_release_file(folder: Path, node: str) -> Path:
    """A stalled pull goes on once this file exists."""
    return folder / f"{node}.pull"


async def stall_pull(folder: Path, node: Node) -> None:
    if node.fault.pull_stalls:
        await _until(pull_release_file(folder, node.name).exists)


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(POLL_S)
