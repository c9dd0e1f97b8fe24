"""A sandbox with the chart's default of one run per node, and all that is opt-in turned on."""

import pytest

from migsandbox.loopback import get
from migsandbox.nodes import Node
from migsandbox.sandbox import running_sandbox
from tests.e2e.runs.conftest import Cluster

BUDGET = 8
VALUES = (
    f"budget.runs={BUDGET}",
    "nodeLabel.enabled=true",
    "dra.enabled=true",
    "operator.leaseDuration=10s",
    r"operator.nodeSelector.kubernetes\.io/hostname=control",
)
POOL = [
    *(Node(f"good-{n}") for n in range(2)),
    Node("slow", "SlowClock"),
    Node("scaled", "ScaledToSmallestSlice"),
    Node("busy", "NoFreeDevice"),
    Node("away", "NodeInMaintenance"),
]
OTHERS = [
    *(Node(name) for name in ("control", "a", "b", "c", "d", "e", "changing", "minutely")),
    Node("even", "PodLabelsMissing", even=True),
    Node("mirrored", "WholeGpuOnEachSlice", even=True),
    Node("swapped", "WrongSlice", even=True),
    Node("claimed", dra=True),
]


class Fleet(Cluster):
    def apply_to(self, name, nodes, **spec):
        self.kubectl("label", "node", "--overwrite", *nodes, f"{name}=yes")
        self.apply(name, **{"nodeSelector": {name: "yes"}, "coverage": "EveryNode"} | spec)

    def after_round(self, name, number=1):
        def has_ended(status):
            current = status.get("round", {})
            return current.get("number", 0) >= number and "finishedAt" in current

        return self.status(name, has_ended)

    def runs(self, probe):
        runs = self.get("proberuns", f"--selector=migprobe.dev/probe={probe}")["items"]
        return sorted(runs, key=lambda run: run["spec"]["attempt"]["number"])

    def loading(self, probe):
        def look():
            runs = self.runs(probe)
            return next(
                (run for run in runs if "Playing" in run["status"].get("message", "")), None
            )

        return self.until(look)

    def operators(self):
        return self.get("pods", "-n=migprobe", "-l=app.kubernetes.io/name=migprobe")["items"]

    def metrics(self, pod):
        address = pod["status"].get("podIP", "127.0.0.1")
        page = get(f"http://{address}:{self.sandbox.operator_port}/metrics")
        return page.decode().splitlines() if page else []

    def add_tenant(self, name, node, resources, **spec):
        container = {"name": "tenant", "image": "tenant", "command": ["sleep", "86400"]}
        spec |= {"nodeSelector": {"kubernetes.io/hostname": node}}
        spec |= {"containers": [container | {"resources": resources}]}
        self.sandbox.apply(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
        )
        self.until(lambda: self.get("pod", name)["status"]["phase"] == "Running")


@pytest.fixture(scope="package")
def fleet(programs):
    with running_sandbox(programs, POOL + OTHERS) as sandbox:
        sandbox.install_chart(*VALUES)
        yield Fleet(sandbox)


@pytest.fixture(scope="module", autouse=True)
def no_probe_is_left(fleet):
    yield
    fleet.kubectl("delete", "utilizationprobes", "--all")
