import json

import pytest

from migsandbox.bundled import CHART
from migsandbox.errors import SandboxError
from migsandbox.nodes import Node

NAME, NAMESPACE = "migprobe-test", "--namespace=migprobe"


@pytest.fixture(scope="module")
def nodes():
    return [Node("spare"), Node("scaled", "ScaledToSmallestSlice")]


@pytest.fixture(scope="module")
def helm_test(cluster):
    helm = cluster.sandbox.helm

    def helm_test(node):
        selector = {"kubernetes.io/hostname": node}
        probe = {"resource": "nvidia.com/mig-4g.40gb", "nodeSelector": selector}
        value = f"--set-json=test.probe={json.dumps(probe)}"
        helm("upgrade", "migprobe", CHART, NAMESPACE, "--reuse-values", value)
        return helm("test", "migprobe", NAMESPACE, "--logs", "--timeout=3m")

    return helm_test


def test_it_passes_on_a_healthy_node_and_then_fails_with_the_cause(cluster, helm_test):
    assert "Passed: TelemetryAgrees" in helm_test("spare")
    first = cluster.get("utilizationprobe", NAME)["metadata"]["uid"]

    with pytest.raises(SandboxError, match=NAME):
        helm_test("scaled")
    assert "Failed: ScaledToSmallestSlice" in cluster.kubectl("logs", NAME, NAMESPACE)
    probe = cluster.get("utilizationprobe", NAME)
    assert probe["metadata"]["uid"] != first
    assert probe["status"]["evidence"]
