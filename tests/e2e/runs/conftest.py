"""One sandbox for all end-to-end tests. The operator runs from the chart, under its own account."""

import time

import pytest

from migsandbox.faults import FAULTS
from migsandbox.nodes import Node
from migsandbox.sandbox import running_sandbox

# Stopping Prometheus would spoil the other tests; the demo's tests cover that fault.
# The fleet's tests cover the next three, and the scenarios of a kubelet the rest.
ELSEWHERE = (
    *("PrometheusUnreachable", "SlowClock", "WholeGpuOnEachSlice", "CoverageIncomplete"),
    *("ImagePullStalls", "NoRuntimeHandler", "AllocateFails", "BurnerLeaks"),
)
NODE_FAULTS = [name for name in FAULTS if name not in ELSEWHERE]
OTHER_NODES = [
    *(Node(name) for name in ("spare", "loads", "panels-1", "panels-2")),
    Node("twice", "DuplicateSeries"),
    Node("mixed", "ScaledToSmallestSlice"),
]


def manifest(name, node="spare", kind="UtilizationProbe", **spec):
    defaults = {
        "resource": "nvidia.com/mig-4g.40gb",
        "nodeSelector": {"kubernetes.io/hostname": node},
    }
    head = {"apiVersion": "migprobe.dev/v1alpha1", "kind": kind, "metadata": {"name": name}}
    return head | {"spec": defaults | spec}


class Cluster:
    def __init__(self, sandbox):
        self.sandbox, self.kubectl, self.get = sandbox, sandbox.kubectl, sandbox.get

    def apply(self, name, node="spare", kind="UtilizationProbe", **spec):
        self.sandbox.apply(manifest(name, node, kind, **spec))

    def until(self, look, seconds=120):
        deadline = time.monotonic() + seconds
        while not (seen := look()):
            assert time.monotonic() < deadline, self.sandbox.operator_log()
            time.sleep(0.5)
        return seen

    def status(self, name, reached=lambda status: "verdict" in status, kind="utilizationprobe"):
        def look():
            body = self.get(kind, name)
            status = body["status"]
            current = status["observedGeneration"] == body["metadata"]["generation"]
            return status if current and reached(status) else None

        return self.until(look)

    def in_stage(self, name, stage):
        return self.status(name, lambda status: status["conditions"][0]["reason"] == stage)

    def names(self, kind, prefix):
        items = self.get(kind, "--namespace=migprobe")["items"]
        return [name for item in items if (name := item["metadata"]["name"]).startswith(prefix)]


@pytest.fixture(scope="package")
def cluster(programs):
    nodes = [Node(name.lower(), name) for name in NODE_FAULTS] + OTHER_NODES
    with running_sandbox(programs, nodes) as sandbox:
        # More burners at once would starve the stand-in exporter on two cores.
        sandbox.install_chart("budget.runs=16", "budget.runsPerNode=3")
        yield Cluster(sandbox)
