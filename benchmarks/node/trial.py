"""One probe on one node, and what a scenario can do to it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from migprobe.api.resources import API_VERSION
from migprobe.controller.inventory import OUR_PODS
from migprobe.kube.cluster import NODES, pod_events, pods
from migsandbox.errors import SandboxError
from migsandbox.nodes import Node, tenant
from migsandbox.sandbox import NAMESPACE, Sandbox

T = TypeVar("T")
Json = dict[str, Any]
POLL_S, TIMEOUT_S = 0.1, 150
SETTLE_S = 3
"""For the operator to delete a pod that it should have kept, or a kubelet to start one too many."""


class Wrong(Exception):
    """The scenario did not go as it should."""


@dataclass
class Trial:
    sandbox: Sandbox
    node: Node
    name: str
    seconds: dict[str, float] = field(default_factory=dict)
    pod: str = ""

    def start(self, hold: str | None) -> None:
        selector = {"kubernetes.io/hostname": self.node.name}
        spec = {"resource": self.node.devices[0].resource, "nodeSelector": selector, "hold": hold}
        head = {"apiVersion": API_VERSION, "kind": "UtilizationProbe"}
        self.sandbox.apply(head | {"metadata": {"name": self.name}, "spec": spec})
        self.pod = self._until("a burner pod", lambda: self._run().get("pod"))

    def await_verdict(self) -> Json:
        self._until("a verdict", lambda: self._probe().get("verdict"), poll_s=0.5)
        return self._probe()

    def await_the_load(self) -> None:
        self._until("the load", lambda: self._pod().get("status", {}).get("phase") == "Running")
        time.sleep(1)

    def await_event(self, reason: str) -> None:
        self._until(f"the Event {reason}", lambda: self.events(reason))

    def await_a_free_slice(self) -> None:
        def is_free() -> bool:
            pod = self._pod()
            return not pod or pod["status"]["phase"] in ("Succeeded", "Failed")

        self._until("a free slice", is_free)

    def await_the_loss_of_the_devices(self) -> None:
        path, resource = f"{NODES}/{self.node.name}", self.node.devices[0].resource
        self._until("no device", lambda: self._read(path)["status"]["capacity"][resource] == "0")

    def events(self, reason: str) -> list[str]:
        """The messages of the burner pod's Events with that reason."""
        fields = f"involvedObject.name={self.pod},reason={reason}"
        listed = self._read(f"{pod_events(NAMESPACE)}?fieldSelector={fields}")
        return [each["message"] for each in listed.get("items", [])]

    def has_a_log(self) -> bool:
        time.sleep(SETTLE_S)
        try:
            return bool(self.sandbox.kubectl("logs", f"--namespace={NAMESPACE}", self.pod))
        except SandboxError:
            return False

    def add_tenant(self, **spec: str) -> Json:
        """Returns the tenant's status once it runs, or has failed."""
        pod = tenant(self.node, self.sandbox.registry)
        path = f"{pods('default')}/{pod['metadata']['name']}"
        self.sandbox.apply(pod | {"spec": pod["spec"] | spec})
        self._until("the tenant", lambda: self._read(path)["status"]["phase"] != "Pending")
        return dict(self._read(path)["status"])

    def evict(self) -> None:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.pod}}
        path = f"--raw={pods(NAMESPACE)}/{self.pod}/eviction"
        self.sandbox.kubectl("create", path, "--filename=-", stdin=json.dumps(eviction))

    def drain(self) -> None:
        self.sandbox.kubectl("drain", self.node.name, f"--pod-selector={OUR_PODS}")

    def clean_up(self) -> None:
        kubectl, name = self.sandbox.kubectl, self.node.name
        kubectl(
            "delete", f"utilizationprobe/{self.name}", f"pod/tenant-{name}", "--ignore-not-found"
        )
        self._until("the burner's removal", lambda: not (self.pod and self._pod()))
        kubectl("uncordon", name)

    def _probe(self) -> Json:
        return dict(self._read(f"/apis/{API_VERSION}/utilizationprobes/{self.name}")["status"])

    def _run(self) -> Json:
        name = self._probe().get("run")
        return dict(self._read(f"/apis/{API_VERSION}/proberuns/{name}")["status"]) if name else {}

    def _pod(self) -> Json:
        return self._read(f"{pods(NAMESPACE)}/{self.pod}")

    def _read(self, path: str) -> Json:
        return self.sandbox.control_plane.read(path) or {}

    def _until(self, what: str, look: Callable[[], T | None], poll_s: float = POLL_S) -> T:
        deadline = time.monotonic() + TIMEOUT_S
        while not (seen := look()):
            if time.monotonic() > deadline:
                message = self._probe().get("message")
                raise Wrong(f"waited {TIMEOUT_S} s for {what}. The probe says: {message}")
            time.sleep(poll_s)
        return seen
