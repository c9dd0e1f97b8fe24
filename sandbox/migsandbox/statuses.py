"""What the stand-in kubelet tells the API server of its node and of a pod."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from aiohttp import ClientError
from kubernetes.aio.client import ApiException, CoreV1Api

from migsandbox import dra
from migsandbox.container import Json, containers_of, pod_ip, timestamp
from migsandbox.loopback import LOOPBACK
from migsandbox.nodes import Device, Node
from migsandbox.timed_faults import REREGISTRATION_S

T = TypeVar("T")
MERGE = "application/strategic-merge-patch+json"
RETRY_S = 1


class NodeStatus:
    def __init__(self, api: CoreV1Api, node: Node) -> None:
        self._api, self._node = api, node
        self._devices = [] if node.dra else node.devices
        self.unhealthy: list[Device] = []

    async def register(self, port: int) -> None:
        name, room = self._node.name, {"cpu": "64", "memory": "512Gi", "pods": "110"}
        status = {
            "capacity": room | self._counts(self._devices),
            "allocatable": room | self._counts(self._devices),
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            "conditions": [{"type": "Ready", "status": "True"}],
            "nodeInfo": {"kubeletVersion": "stand-in"},
        }
        body: Any = {"metadata": {"name": name, "labels": self._node.labels}}
        await self._api.create_node(body)
        await self._patch(status)
        # Admission gives a new node the not-ready taint.
        await self._api.patch_node(name, {"spec": {"taints": None}}, _content_type=MERGE)
        if self._node.dra:
            await dra.publish(self._api.api_client, self._node)

    async def mark_unhealthy(self, devices: list[Device]) -> None:
        self.unhealthy = devices
        healthy = self._counts(each for each in self._devices if each not in devices)
        await self._patch({"capacity": self._counts(self._devices), "allocatable": healthy})

    async def stop(self) -> None:
        """Stops the device plugin. A kubelet keeps its devices in the capacity for 5 minutes."""
        await self.mark_unhealthy(self._devices)

    async def restart(self) -> None:
        """Restarts the kubelet. Containers run on, but no device is offered for a moment."""
        await self._patch(dict.fromkeys(("capacity", "allocatable"), self._counts([])))
        await asyncio.sleep(REREGISTRATION_S)
        await self.mark_unhealthy(self.unhealthy)

    def _counts(self, devices: Iterable[Device]) -> dict[str, str]:
        counts = Counter(device.resource for device in devices)
        return {device.resource: str(counts[device.resource]) for device in self._devices}

    async def _patch(self, status: Json) -> None:
        name, body = self._node.name, {"status": status}
        await with_retries(lambda: self._api.patch_node_status(name, body, _content_type=MERGE))


class PodStatus:
    def __init__(self, api: CoreV1Api, pod: Json) -> None:
        self._api, self._pod, self.restarts = api, pod, 0
        self._taken_at = timestamp()
        why = "PodInitializing" if pod["spec"].get("initContainers") else "ContainerCreating"
        self.states = {each["name"]: {"waiting": {"reason": why}} for each in containers_of(pod)}

    async def report(
        self, phase: str, reason: str | None = None, message: str | None = None
    ) -> None:
        metadata, spec = self._pod["metadata"], self._pod["spec"]
        containers = [self._container(each, "running") for each in spec["containers"]]
        inits = [self._container(each, "terminated") for each in spec.get("initContainers", [])]
        ready = str(all(each["ready"] for each in containers))
        status = {
            "phase": phase,
            "reason": reason,
            "message": message,
            "startTime": self._taken_at,
            "podIP": pod_ip(self._pod),
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": timestamp()}],
            "initContainerStatuses": inits,
            "containerStatuses": containers,
        }
        body = {"metadata": {"uid": metadata["uid"]}, "status": status}
        await with_retries(
            lambda: self._api.patch_namespaced_pod_status(
                metadata["name"], metadata["namespace"], body, _content_type=MERGE
            )
        )

    async def event(self, reason: str, message: str) -> None:
        name, namespace, uid = (self._pod["metadata"][key] for key in ("name", "namespace", "uid"))
        event: Any = {
            "metadata": {"name": f"{name}.{time.time_ns():x}"},
            "involvedObject": {"kind": "Pod", "name": name, "namespace": namespace, "uid": uid},
            "source": {"component": "stand-in-kubelet"},
            "type": "Warning" if reason.startswith("Failed") else "Normal",
            "reason": reason,
            "message": message,
            "lastTimestamp": timestamp(),
        }
        await with_retries(lambda: self._api.create_namespaced_event(namespace, event))

    def _container(self, spec: Json, ready_when: str) -> Json:
        state = self.states[spec["name"]]
        return {
            "name": spec["name"],
            "image": spec["image"],
            "imageID": "",
            "containerID": f"stand-in://{self._pod['metadata']['uid']}",
            "restartCount": self.restarts,
            "ready": ready_when in state,
            "state": state,
        }


async def with_retries(call: Callable[[], Awaitable[T]]) -> T | None:
    """Retries through a restart of the API server. None if the object is gone."""
    while True:
        try:
            return await call()
        except ApiException as error:
            # A pod that was replaced by a namesake gives 409 or 422, since its uid differs.
            if error.status in (404, 409, 422):
                return None
            if error.status != 429 and (error.status or 0) < 500:
                raise
        except ClientError:
            pass
        await asyncio.sleep(RETRY_S)
