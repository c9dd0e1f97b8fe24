import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.judge import Judgement, judge
from migprobe.kube.cluster import ApiError
from migprobe.planner.steps import after_exception, after_refusal, first_evidence, follow_pod
from migprobe.report.chain import chain_of
from tests.support.builders import SETTINGS, ended, pod, resource
from tests.support.scenes import T0, phase, report

RUNNING = {"running": {}}
UNSCHEDULABLE = [{"type": "PodScheduled", "message": "1 Insufficient nvidia.com/mig-4g.40gb"}]
NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "no such host"}}
PLACED_LATE = [{"type": "PodScheduled", "lastTransitionTime": "2027-01-15T08:03:20Z"}]  # T0 + 200
STOPPED = json.dumps(report(phases=[], error="stopped by SIGTERM"))
NO_HOOK = "failed to create containerd task: " * 30 + "nvidia-container-cli: device error"
LOST = "The container could not be located when the pod was terminated"
EVICTED = [
    {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}
    | {"message": "The node was low on resource: memory"}
]


def step(burner, after=0):
    run = resource()
    return follow_pod(run, burner, first_evidence(run, SETTINGS), SETTINGS, T0 + after)


@pytest.mark.parametrize(
    ("burner", "stage", "until"),
    [
        (pod(node=None, conditions=UNSCHEDULABLE), "Starting", T0 + 295),
        (pod(NO_IMAGE), "Starting", T0 + 40),
        (pod(NO_IMAGE, conditions=PLACED_LATE), "Starting", T0 + 245),
        (pod(RUNNING), "Loading", T0 + 751),
    ],
)
def test_every_wait_has_a_deadline_that_ends_the_run(burner, stage, until):
    waiting = step(burner)
    assert (waiting.stage, waiting.until) == (stage, until)
    assert step(burner, after=until - T0).reason.verdict in ("Skipped", "Inconclusive")


def test_a_pod_that_finds_no_place_quotes_the_scheduler():
    (finding,) = step(pod(node=None, conditions=UNSCHEDULABLE), after=300).findings
    assert finding.reason == "NoFreeDevice"
    assert "1 Insufficient" in finding.message


@pytest.mark.parametrize("deleted", [False, True])
def test_a_complete_report_is_kept_even_if_its_pod_is_going(deleted):
    waiting = step(ended(deleted=deleted), after=10_000)
    assert waiting.stage == "Measuring"
    assert waiting.evidence.burner.complete


@pytest.mark.parametrize(
    ("burner", "words"),
    [
        (None, "deleted"),
        (pod(RUNNING, deleted=True), "deleted"),
        (ended(STOPPED, 3, deleted=True), "deleted"),
        (ended(STOPPED, 3, phase="Failed"), "stopped by SIGTERM"),
        (
            pod(NO_IMAGE),
            "no such host",
        ),
        (pod(phase="Failed", reason="UnexpectedAdmissionError", message="unhealthy"), "unhealthy"),
        (pod(phase="Failed", reason="OutOfcpu", message="requested: 100"), "OutOfcpu: requested"),
        (ended(STOPPED, 3, phase="Failed", conditions=EVICTED), "low on resource: memory"),
        (ended(LOST, 137, "ContainerStatusUnknown"), "The node lost the burner"),
        (ended(NO_HOOK, 128, "StartError"), "nvidia-container-cli: device error"),
        (pod({"waiting": {"reason": "SignatureValidationFailed"}}), "SignatureValidationFailed"),
        (pod({"waiting": {"reason": "RegistryUnavailable"}}), "RegistryUnavailable"),
        (pod(phase="Failed"), "without running"),
        (ended("", 137, "OOMKilled"), "(OOMKilled), and wrote no report"),
        (ended("Traceback\n" * 300 + "ImportError: libcuda", 1), "ImportError: libcuda"),
        (ended(code=139, reason="Error"), "139"),
        (ended(json.dumps(report(version=2))), "version"),
        (ended(json.dumps(report(phases=[phase(1, 0, 60, busy=float("nan"))]))), "phases.0.busy"),
        (ended(json.dumps(report(phases=[phase(1, 9, 99), phase(0.5, 0, 9)]))), "out of order"),
        (ended(json.dumps(report()).replace("GPU-", 'x\\"} or {a=\\"')), "device.uuid"),
    ],
)
def test_a_pod_that_goes_wrong_ends_in_a_verdict_that_says_how(burner, words):
    (finding,) = step(burner, after=60).findings
    assert finding.reason == "BurnerFailed"
    assert words in finding.message


@given(
    st.text() | st.integers(1, 400).map(lambda cut: json.dumps(report())[:-cut]), st.integers(0, 1)
)
def test_garbage_is_never_a_report(message, code):
    judgement = step(ended(message, code))
    assert isinstance(judgement, Judgement)
    assert judgement.reason == "BurnerFailed"
    assert judgement.findings[0].message.isprintable()


def test_a_failing_api_server_is_asked_for_the_pod_again_but_not_for_ever():
    error, evidence = ApiError(500, "failed calling webhook"), first_evidence(resource(), SETTINGS)
    waiting = after_refusal(error, T0, evidence, SETTINGS, T0)
    assert (waiting.until, waiting.has_pod) == (T0 + 3, False)
    assert "webhook" in after_refusal(error, T0, evidence, SETTINGS, T0 + 300).findings[0].message


@pytest.mark.parametrize(
    ("burner", "words"),
    [
        (None, "Events"),
        (ended(LOST, 137, "ContainerStatusUnknown"), "Events"),
        (pod(NO_IMAGE), "image values"),
        (ended(NO_HOOK, 128, "StartError"), "image values"),
        (ended("", 137), "pod's log: `kubectl logs --namespace migprobe a-"),
        (ended("", 137, "OOMKilled"), "burner.resources.limits.memory"),
        (pod(phase="Failed", reason="UnexpectedAdmissionError"), "device plugin"),
    ],
)
def test_the_fix_fits_the_way_that_the_pod_failed(burner, words):
    assert words in step(burner, after=60).findings[0].fix


@pytest.mark.parametrize("cut", [0, 9])
def test_the_log_that_a_kubelet_gives_for_a_killed_burner_is_no_unreadable_report(cut):
    log = '{"event": "device", "sms": 56}\n{"event": "loading"}\n'[cut:]
    (finding,) = step(ended(log, 137, "Error")).findings
    assert finding.message == "The burner was killed with code 137 (Error), and wrote no report."


def test_a_sidecar_that_outlives_the_burner_does_not_hold_up_its_report():
    burner = ended(phase="Running")
    burner["status"]["containerStatuses"].insert(0, {"name": "proxy", "state": RUNNING})
    assert step(burner).stage == "Measuring"


def test_evidence_that_breaks_the_judge_still_ends_in_a_verdict(monkeypatch):
    run = resource(status={"evidence": step(ended()).evidence})
    assert after_exception(run, SETTINGS, KeyError("a")).evidence.burner

    def broken(evidence):
        return 1 / 0 if evidence.burner else judge(evidence)

    monkeypatch.setattr("migprobe.planner.steps.judge", broken)
    judgement = after_exception(run, SETTINGS, ZeroDivisionError())
    assert (judgement.verdict, judgement.reason) == ("Inconclusive", "OperatorError")
    assert "ZeroDivisionError" in judgement.findings[0].message


@pytest.mark.parametrize("has_a_report", [False, True])
def test_the_operators_own_error_is_not_the_burners(has_a_report):
    run = resource(status={"evidence": step(ended()).evidence} if has_a_report else {})
    status = after_exception(run, SETTINGS, KeyError("a")).as_status()
    assert (status.verdict, status.reason) == ("Inconclusive", "OperatorError")
    blamed = {link.layer: link.reasons for link in chain_of(status, False) if link.reasons}
    assert blamed == {"Cluster": ["OperatorError"]}
