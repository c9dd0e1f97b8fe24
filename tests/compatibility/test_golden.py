"""Names and hashes that a running cluster holds. If one moved, an upgrade would drop verdicts,
load the GPUs again or start a second burner. Never edit an expected value here."""

import subprocess
import sys

import pytest

from migprobe.api.evidence import Evidence
from migprobe.api.findings import ACCEPTABLE
from migprobe.api.resources import RUN_NOW, UtilizationProbe
from migprobe.api.spec import Attempt, Work
from migprobe.api.status import Status
from migprobe.judge import judge
from migprobe.planner.attempts import DueAttempt
from migprobe.planner.dra import template_name
from migprobe.planner.names import pod_name
from migprobe.planner.nodes import Node
from migprobe.planner.rounds import round_state_of
from migprobe.planner.schedule import schedule_of
from migprobe.planner.targets import TargetKey
from tests.support.builders import resource

UID = "0b9d6c1e-5f0a-4c57-9a41-7d2f3e8b6a10"
SLICE = "nvidia.com/mig-4g.40gb"
EVERY_CHECK = {
    "resource": "nvidia.com/mig-*",
    "deviceClass": "mig.nvidia.com",
    "profile": "1g.10gb",
    "nodeSelector": {"pool": "a100", "kubernetes.io/arch": "amd64"},
    "load": "fp64",
    "hold": "90s",
    "tolerance": 0.05,
    "queries": [{"name": "panel", "expr": 'max(up{UUID="$uuid"})', "fullScale": 100}],
    "accept": ["ScaledToSmallestSlice", "QueryEmpty"],
    "coverage": "EverySlice",
}


def probe(spec=None, name="fleet", **metadata):
    return resource(UtilizationProbe, spec, name=name, uid=UID, **metadata)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, "352737dfe73a"),
        ({"schedule": "@daily"}, "66d8a2b0fc26"),
        ({"coverage": "EveryNode", "onNodeChange": True}, "d1831881b705"),
        (EVERY_CHECK, "6e88d163e94d"),
    ],
)
def test_the_revision_of_a_spec(spec, expected):
    assert round_state_of(probe(spec), None, False, 0).round.revision.digest == expected


def test_every_released_field_of_the_work_is_in_that_revision():
    assert {each.alias for each in Work.model_fields.values()} >= EVERY_CHECK.keys() - {"coverage"}


@pytest.mark.parametrize(
    ("name", "place", "expected"),
    [
        ("fleet", TargetKey("gpu-7", SLICE), "fleet-3-5bac50526c0d"),
        ("fleet", TargetKey(None, "DRA:mig-1g.10gb"), "fleet-3-76c38c8e7b73"),
        (
            "a.very-" * 9 + "long",
            TargetKey("gpu-7", SLICE),
            "a-very-a-very-a-very-a-very-a-ver-3-5bac50526c0d",
        ),
    ],
)
def test_the_names_of_runs(name, place, expected):
    order = DueAttempt(place, place.node, Attempt(round=3, number=2, size=2), 0)
    assert order.names(probe(name=name))[1] == expected


def test_the_names_of_a_pod_and_of_its_claim_template():
    spec = {"resource": None, "deviceClass": "mig.nvidia.com", "profile": "1g.10gb"}
    run = resource(spec=spec, name="by.hand", uid=UID)
    assert (pod_name(run), template_name(run)) == ("by-hand-4a3527aa", "migprobe-b15cabdc9552")


def test_the_jitter():
    assert schedule_of(probe({"schedule": "@daily", "jitter": "1h"}).spec, UID, 0).delay == 413


def test_a_long_request_to_run_now():
    asked = probe(annotations={RUN_NOW: "x" * 300})
    assert (
        round_state_of(asked, None, False, 0).last_handled_run_now == "x" * 241 + "...c08d45c4c704"
    )


def test_the_state_of_a_node():
    labels = {
        "nvidia.com/mig.config": "all-balanced",
        "nvidia.com/cuda.driver-version.full": "580.65.06",
        "nvidia.com/cuda.driver.major": "580",
        "nvidia.com/cuda.driver.minor": "65",
        "nvidia.com/cuda.driver.rev": "06",
        "cloud.google.com/gke-gpu-partition-size": "1g.10gb",
        "nvidia.com/gpu.sharing-strategy": "none",
    }
    devices = {SLICE: "1", "nvidia.com/mig-1g.10gb": "3", "nvidia.com/gpu": "0", "cpu": "64"}
    metadata = {"name": "a", "uid": UID, "creationTimestamp": "2026-01-01T00:00:00Z"}
    status = {"capacity": devices, "allocatable": devices}
    node = Node.of({"metadata": metadata | {"labels": labels}, "status": status})
    assert node.state == "72dee18ecdae"


def test_a_stored_pause_is_still_read():
    stored = {
        "resource": SLICE,
        "tolerance": 0.1,
        "cadence": {"collectSeconds": 30, "scrapeSeconds": 15},
        "startedAt": 0,
        "maintenance": "the chart's pause switch is on",
    }
    assert judge(Evidence.model_validate(stored)).findings[0].facts.variant == "paused"


def test_a_probe_accepts_no_passive_reason_and_a_finding_has_no_confidence():
    assert not {"AllocatedButIdle", "ExporterDown"} & set(ACCEPTABLE)
    assert "confidence" not in Status.model_json_schema()["$defs"]["Finding"]["properties"]


def test_the_module_that_a_released_charts_hook_runs():
    find = "import importlib.util as u; print(u.find_spec('migprobe.client.await_crd').name)"
    found = subprocess.check_output([sys.executable, "-c", find], text=True)
    assert found == "migprobe.client.await_crd\n"
