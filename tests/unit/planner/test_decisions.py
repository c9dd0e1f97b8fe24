import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.api.findings import PROBE_REASONS, Reason
from migprobe.api.resources import UtilizationProbe
from migprobe.api.status import RunStatus, Stage
from migprobe.planner.conditions import with_conditions
from migprobe.planner.names import pod_name, probe_label, run_name
from migprobe.planner.nodes import Node
from migprobe.planner.offers import candidates, matching, offers_of
from tests.support.builders import CREATED, pod_for, resource

EARLIER, NOW = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 2, tzinfo=UTC)


def conditions(reason, before=(), now=NOW):
    status = RunStatus(reason=reason, verdict=reason and reason.verdict)
    return with_conditions(status, Stage.LOADING, False, 3, before, now).conditions


@pytest.mark.parametrize("reason", [None, *PROBE_REASONS])
def test_only_a_pass_is_ready_and_any_other_verdict_fails_fast(reason):
    expected = {
        None: {"Ready": "Unknown", "Reconciling": "True"},
        "Passed": {"Ready": "True"},
    }.get(reason and reason.verdict, {"Ready": "False", "Stalled": "True"})
    assert {each.type: each.status for each in conditions(reason)} == expected
    assert {(c.reason, c.observed_generation) for c in conditions(reason)} == {
        (reason or "Loading", 3)
    }


def test_the_transition_time_moves_only_with_the_status():
    before = conditions(None, now=EARLIER)
    assert conditions(None, before)[0].last_transition_time == EARLIER
    assert conditions(Reason.READS_LOW, before)[0].last_transition_time == NOW


@given(st.text("a0-.", max_size=251).map("a{}z".format) | st.just("a"), st.integers(1, 10**9))
def test_any_probe_gives_valid_names_that_its_namesake_does_not_share(name, number):
    probe, namesake = (resource(UtilizationProbe, name=name, uid=u).metadata for u in "12")
    run = run_name(probe, number, "node")
    assert run != run_name(namesake, number, "node")
    for child in (run, pod_name(resource(name=run)), *probe_label(probe).values()):
        assert re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?", child)


def test_the_pod_asks_the_scheduler_for_one_device_and_has_no_token():
    spec = pod_for(resource(spec={"hold": "1m30s", "nodeSelector": {"a": "b"}, "node": "n"}))[
        "spec"
    ]
    (container,) = spec["containers"]
    assert container["resources"]["limits"]["nvidia.com/mig-4g.40gb"] == "1"
    assert container["args"][:4] == ["--load", "tensor", "--hold", "90"]
    assert (spec["nodeSelector"], spec["activeDeadlineSeconds"]) == ({"a": "b"}, 510)
    assert spec["automountServiceAccountToken"] is False
    assert "nodeName" not in spec


def node(allocatable, labels):
    metadata = {"name": str(labels), "uid": "1", "creationTimestamp": CREATED, "labels": labels}
    return Node.of({"metadata": metadata, "status": {"allocatable": allocatable}})


NODES = [
    node({"cpu": "8", "nvidia.com/mig-4g.40gb": "1"}, {"pool": "mixed"}),
    node(
        {"nvidia.com/mig-4g.40gb": "0", "nvidia.com/gpu": "7"},
        {"pool": "single", "nvidia.com/gpu.product": "A100-MIG-1g.10gb"},
    ),
    node(
        {"nvidia.com/gpu": "2"},
        {"pool": "single", "cloud.google.com/gke-gpu-partition-size": "3g.20gb"},
    ),
]


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ({}, None),
        ({"pool": "mixed"}, None),
        (
            {"pool": "single"},
            {"nodes": 2, "resources": ["nvidia.com/gpu"], "behindGpu": ["1g.10gb", "3g.20gb"]},
        ),
        ({"pool": "none"}, {"nodes": 0, "resources": [], "behindGpu": []}),
    ],
)
def test_offers_count_only_matching_nodes_and_resources_above_zero(selector, expected):
    spec, nodes = resource(spec={"nodeSelector": selector}).spec, {n.name: n for n in NODES}
    offers = offers_of(matching(spec, nodes), spec.offer)
    offers = offers.model_dump(by_alias=True, exclude_defaults=True)
    assert (None if candidates(spec, nodes) else offers) == expected
