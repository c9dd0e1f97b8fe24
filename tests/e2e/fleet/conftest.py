"""A sandbox for each file, with the default of one run per node, and every opt-in feature on."""

import pytest

from migsandbox.loopback import get
from migsandbox.nodes import Node
from migsandbox.sandbox import running_sandbox
from tests.support.cluster import TIMEOUT_S, Cluster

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
        self.kubectl("wait", "--for=condition=Ready", f"--timeout={TIMEOUT_S}s", f"pod/{name}")


@pytest.fixture(scope="module")
def fleet(programs):
    with running_sandbox(programs, POOL + OTHERS) as sandbox:
        sandbox.install_chart(*VALUES)
        fleet = Fleet(sandbox)
        # An operator that is still starting could see a probe before the node labels that it needs.
        fleet.apply("first", suspend=True)
        fleet.status("first", bool)
        fleet.kubectl("delete", "uprobe", "first")
        yield fleet
