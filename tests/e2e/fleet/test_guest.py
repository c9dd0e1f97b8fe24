"""Tenants and maintenance come first."""

import pytest

SLICE = {"limits": {"nvidia.com/mig-4g.40gb": "1"}}
LONG = {"hold": "10m"}


def ends_skipped(fleet, run, reason):
    status = fleet.status(run["metadata"]["name"], kind="proberun")
    assert (status["verdict"], status["reason"]) == ("Skipped", reason)
    return status["evidence"]


def test_a_tenant_preempts_a_burner(fleet):
    fleet.apply_to("preempted", ["a"], **LONG)
    run = fleet.loading("preempted")
    fleet.add_tenant("ordinary", "a", SLICE)
    ends_skipped(fleet, run, "Preempted")
    fleet.kubectl("delete", "pod", "ordinary")


def test_a_burner_preempts_not_even_a_pod_of_lower_priority(fleet):
    fleet.kubectl("create", "priorityclass", "lowest", "--value=-1000")
    fleet.add_tenant("meek", "a", SLICE, priorityClassName="lowest")
    fleet.apply_to("polite", ["a"])
    status = fleet.status("polite")
    assert status["reason"] == "NoFreeDevice"
    assert "preemptionPolicy=Never" in status["evidence"]["unscheduled"]
    assert "deletionTimestamp" not in fleet.get("pod", "meek")["metadata"]
    fleet.kubectl("delete", "pod", "meek")


def test_a_burner_gives_up_its_device_for_a_tenants_claim(fleet):
    fleet.apply(
        "claim",
        node="claimed",
        resource=None,
        deviceClass="mig.nvidia.com",
        profile="4g.40gb",
        **LONG,
    )
    run = fleet.loading("claim")
    (ours,) = fleet.get("resourceclaims", "-n=migprobe")["items"]
    head = {"apiVersion": ours["apiVersion"], "kind": ours["kind"], "metadata": {"name": "theirs"}}
    fleet.sandbox.apply(head | {"spec": ours["spec"]})
    claims = [{"name": "gpu", "resourceClaimName": "theirs"}]
    fleet.add_tenant("claimant", "claimed", {"claims": [{"name": "gpu"}]}, resourceClaims=claims)
    ends_skipped(fleet, run, "Preempted")


@pytest.mark.parametrize(
    ("node", "command"),
    [
        ("c", "cordon c"),
        ("d", "label node d nvidia.com/mig.config.state=pending"),
        ("e", "delete node e"),
    ],
)
def test_a_run_stops_for_maintenance(fleet, node, command):
    name = f"stopped-{node}"
    fleet.apply(name, node=node, **LONG)
    run = fleet.loading(name)
    fleet.kubectl(*command.split())
    assert ends_skipped(fleet, run, "NodeInMaintenance")["maintenanceNodes"] == [node]
    fleet.until(lambda: not fleet.names("pods", name))


def test_probes_that_leave_the_node_to_the_scheduler_keep_apart(fleet):
    fleet.kubectl("label", "node", "a", "b", "either=yes")
    for profile in ("4g.40gb", "2g.20gb", "1g.20gb"):
        resource = f"nvidia.com/mig-{profile}"
        fleet.apply(
            f"apart-{profile[0]}", nodeSelector={"either": "yes"}, resource=resource, **LONG
        )
    assert {fleet.loading(f"apart-{n}")["status"]["evidence"]["node"] for n in "42"} == {"a", "b"}
    fleet.in_stage("apart-1", "Queued")
    fleet.kubectl("delete", "uprobe", "apart-4")
    fleet.loading("apart-1")
