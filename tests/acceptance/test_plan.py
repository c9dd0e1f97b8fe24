import pytest

from migprobe.planner.nodes import Node
from tests.acceptance.plan import free_slices, wishes
from tests.acceptance.trial import Target

SMALL, LARGE, GPU = "nvidia.com/mig-1g.10gb", "nvidia.com/mig-4g.40gb", "nvidia.com/gpu"


def tenant(node, resource, phase="Running"):
    containers = [{"resources": {"limits": {resource: "1"}}}]
    return {"spec": {"nodeName": node, "containers": containers}, "status": {"phase": phase}}


def test_only_slices_of_nodes_in_service_count_less_those_that_tenants_hold():
    nodes = [
        Node("mixed", devices={SMALL: 3, LARGE: 1, GPU: 1}),
        Node("single", {"nvidia.com/gpu.product": "A100-MIG-1g.10gb"}, {GPU: 7}),
        Node("cordoned", devices={SMALL: 7}, cordoned=True),
    ]
    pods = [tenant("mixed", LARGE), tenant("mixed", SMALL, "Succeeded"), tenant(None, SMALL)]
    free = free_slices({node.name: node for node in nodes}, pods)
    assert free == {(SMALL, "mixed"): 3, (LARGE, "mixed"): 0, (GPU, "single"): 7}


def test_probes_avoid_busy_slices_and_spread_over_nodes():
    free = {(SMALL, "a"): 3, (SMALL, "b"): 1, (LARGE, "a"): 1, (LARGE, "c"): 0}
    assert list(wishes(free)) == [
        (SMALL, "a", "tensor", "EverySlice"),
        (SMALL, "b", "tensor", "OneNode"),
        (LARGE, "a", "tensor", "OneNode"),
        (SMALL, "b", "fp32", "OneNode"),
        (SMALL, "b", "fp64", "OneNode"),
        (SMALL, "a", "memory", "OneNode"),
    ]


@pytest.mark.parametrize("kubeconfig", [None, "", "missing"])
def test_an_ambient_kubeconfig_never_stands_in_for_the_named_one(kubeconfig, monkeypatch, tmp_path):
    (tmp_path / "ambient").touch()
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "ambient"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="must be one file"):
        Target.named(kubeconfig, "production", None)
