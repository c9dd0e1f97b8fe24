import pytest

from migsandbox.errors import SandboxError


def test_a_changed_spec_runs_again_and_deleting_the_probe_leaves_nothing(cluster):
    cluster.apply("edited", resource="nvidia.com/mig-7g.80gb")
    first = cluster.status("edited")
    assert first["reason"] == "ResourceNotOffered"
    offered = [f"nvidia.com/mig-{profile}" for profile in ("1g.20gb", "2g.20gb", "4g.40gb")]
    assert first["evidence"]["offers"]["resources"] == offered

    cluster.apply("edited", hold="10m")
    second = cluster.in_stage("edited", "Loading")
    assert "verdict" not in second
    with pytest.raises(SandboxError, match="timed out"):
        cluster.kubectl("wait", "--for=condition=Ready", "--timeout=1s", "uprobe/edited")

    cluster.apply("edited")  # it needs the slice that the second run holds
    third = cluster.status("edited")
    assert third["verdict"] == "Passed", third
    assert cluster.names("proberuns", "edited") == [first["run"], third["run"]]
    assert len(cluster.names("pods", "edited")) == 1

    cluster.kubectl("delete", "proberun", third["run"])
    cluster.until(lambda: not cluster.names("pods", "edited"))
    assert cluster.names("proberuns", "edited") == [first["run"]]
    assert cluster.status("edited") == third

    cluster.apply("edited", hold="10m")
    cluster.in_stage("edited", "Loading")
    cluster.kubectl("delete", "uprobe", "edited")
    cluster.until(
        lambda: not cluster.names("proberuns", "edited") + cluster.names("pods", "edited")
    )


@pytest.mark.parametrize("how", ["--wait", "--force"])
def test_a_deleted_pod_ends_the_run_and_is_not_replaced(cluster, how):
    name = f"deleted{how}"
    cluster.apply(name, resource="nvidia.com/mig-2g.20gb", hold="10m")
    cluster.in_stage(name, "Loading")
    cluster.kubectl("delete", "pod", "--namespace=migprobe", how, *cluster.names("pods", name))
    status = cluster.status(name)
    assert (status["verdict"], status["reason"]) == ("Inconclusive", "BurnerFailed")
    assert status["evidence"]["podError"]["kind"] == "Interrupted"
    assert cluster.names("pods", name) == []


def test_a_run_works_alone_and_outlives_the_operator(cluster):
    cluster.apply("alone", kind="ProbeRun", resource="nvidia.com/mig-1g.20gb")
    cluster.in_stage("alone", "Loading", kind="proberun")
    cluster.kubectl(
        "delete", "pod", "--namespace=migprobe", "-l", "app.kubernetes.io/name=migprobe"
    )
    status = cluster.status("alone", kind="proberun")
    assert status["verdict"] == "Passed", status
    assert status["evidence"]["burner"]["device"]["instance"]["id"] == 6
    assert cluster.names("pods", "alone") == [status["pod"]]


def test_a_pod_that_admission_refuses_ends_in_a_verdict(cluster):
    cluster.kubectl("create", "quota", "none", "--namespace=migprobe", "--hard=pods=0")
    try:
        cluster.until(lambda: cluster.get("quota", "none", "--namespace=migprobe")["status"])
        cluster.apply("refused")
        status = cluster.status("refused")
    finally:
        cluster.kubectl("delete", "quota", "none", "--namespace=migprobe")
    assert status["reason"] == "BurnerFailed"
    assert status["evidence"]["podError"]["quota"] == "none"
