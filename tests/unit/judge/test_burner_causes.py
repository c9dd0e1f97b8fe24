"""Devices on which the burner cannot load all that the exporter reports, or anything."""

import pytest

from migprobe.api.burner import Cause
from migprobe.api.evidence import PodFailure
from migprobe.judge import judge
from tests.support.scenes import Scene, report

CLUSTER_WORDS = ("spec.", "chart", "pod", "node", "annotation")


def ended_by(cause, source="prometheus"):
    burner = {"error": "it said so", "cause": cause, "device": None, "phases": []}
    return judge(Scene(burner=burner).evidence({"source": source}))


def given(compute_slices, resource):
    device = report(slices=3)["device"]
    device["instance"]["computeSlices"] = compute_slices
    scene = Scene(slices=3, burner={"device": device}, distort=lambda v: v * compute_slices / 3)
    return judge(scene.evidence(resource=resource))


def test_mps_is_a_shared_device():
    judgement = ended_by("SharedByMps")
    (finding,) = judgement.findings
    assert (judgement.verdict, judgement.reason) == ("Inconclusive", "SharedDevice")
    assert finding.facts.variant == "mps"


def test_closed_device_files_ask_for_their_group():
    judgement = ended_by("NoPermission")
    assert (judgement.verdict, judgement.reason) == ("Inconclusive", "BurnerFailed")
    assert judgement.findings[0].facts.variant == "NoPermission"


@pytest.mark.wording
@pytest.mark.parametrize("source", ["nvml", "exporter"])
@pytest.mark.parametrize("cause", [each for each in Cause if each is not Cause.STOPPED])
def test_on_one_machine_the_fix_names_nothing_of_a_cluster(cause, source):
    (finding,) = ended_by(cause, source).findings
    assert finding.reason == ended_by(cause).reason
    assert not [word for word in CLUSTER_WORDS if word in finding.message + finding.fix]


def test_each_way_in_which_a_pod_fails_has_its_own_fix():
    errors = [{"kind": kind, "message": "it said so"} for kind in PodFailure]
    findings = [judge(Scene().evidence(podError=each)).findings[0] for each in errors]
    assert all("it said so" in each.message for each in findings)
    assert len({each.fix for each in findings}) == len(PodFailure) - 1  # Evicted is as Preempted


@pytest.mark.parametrize(
    "resource",
    ["nvidia.com/gpu", "nvidia.com/gpu.shared", "DRA:mig-1c.3g.40gb", "nvidia.com/mig-1c.3g.40gb"],
)
def test_a_compute_instance_that_was_on_offer_is_inconclusive(resource):
    judgement = given(1, resource)
    assert (judgement.verdict, judgement.reason) == ("Inconclusive", "SharedDevice")
    assert judgement.findings[0].facts.variant == "compute_instance"


@pytest.mark.parametrize(
    ("compute_slices", "resource"),
    [
        (1, "nvidia.com/mig-3g.40gb"),
        (1, "DRA:mig-3g.40gb"),
        (1, "DRA:gpu"),
        (1, "DRA:mig-2c.3g.40gb"),
        (1, "DRA:mig-1c.4g.40gb"),
        (3, "DRA:mig-1c.3g.40gb"),
    ],
)
def test_a_compute_instance_other_than_the_one_asked_for_is_wrong(compute_slices, resource):
    judgement = given(compute_slices, resource)
    assert (judgement.verdict, judgement.reason) == ("Failed", "WrongDevice")


def test_a_whole_instance_passes_as_a_gpu():
    assert given(3, "nvidia.com/gpu").verdict == "Passed"
