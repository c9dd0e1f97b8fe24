import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.judge import Judgement, judge
from migprobe.kube.cluster import ApiError
from migprobe.planner.steps import after_exception, after_refusal, first_evidence, follow_pod
from migprobe.report.chain import chain_of
from tests.support.builders import CREATED, SETTINGS, ended, pod, resource
from tests.support.scenes import T0, phase, report

RUNNING = {"running": {}}
FULL = "1 Insufficient nvidia.com/mig-4g.40gb"
TAINTED = "2 node(s) had untolerated taint {team.example/x: yes}"
UNSCHEDULABLE = [{"type": "PodScheduled", "message": FULL}]
NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "no such host"}}
PLACED_LATE = [{"type": "PodScheduled", "lastTransitionTime": "2027-01-15T08:03:20Z"}]  # T0 + 200
STOPPED = json.dumps(report(phases=[], error="stopped by SIGTERM"))
NO_HOOK = "failed to create containerd task: " * 30 + "nvidia-container-cli: device error"
LOST = "The container could not be located when the pod was terminated"
EVICTED = [
    {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}
    | {"message": "The node was low on resource: memory"}
]


def failed(reason, message):
    return pod(phase="Failed", reason=reason, message=message)


def reporting(**changes):
    return ended(json.dumps(report(**changes)))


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


@pytest.mark.parametrize(
    ("why", "node", "held", "taints"),
    [
        (FULL, None, True, None),
        (f"{FULL}, 3 node(s) didn't match Pod's node affinity/selector", None, True, None),
        ("1 cannot allocate all claims", "n", True, None),
        (f"{FULL}, {TAINTED}", "n", True, ["team.example/x"]),
        (f"{FULL}, {TAINTED}", None, None, ["team.example/x"]),
        (f"{FULL}, 1 Insufficient cpu", None, None, None),
        (TAINTED, "n", None, ["team.example/x"]),
    ],
)
def test_the_schedulers_refusal_becomes_facts(why, node, held, taints):
    run = resource(spec={"node": node} if node else {})
    burner = pod(node=None, conditions=[{"type": "PodScheduled", "message": why}])
    skipped = follow_pod(run, burner, first_evidence(run, SETTINGS), SETTINGS, T0 + 300)
    assert (skipped.reason, skipped.evidence.unscheduled) == ("NoFreeDevice", why)
    assert (skipped.evidence.held_by_tenants, skipped.evidence.taints) == (held, taints)


def test_the_wait_for_a_busy_slice_does_not_quote_the_scheduler():
    refusal = UNSCHEDULABLE[0] | {"reason": "Unschedulable", "lastTransitionTime": CREATED}
    assert "Insufficient" not in step(pod(node=None, conditions=[refusal])).message


@pytest.mark.parametrize("deleted", [False, True])
def test_a_complete_report_is_kept_even_if_its_pod_is_going(deleted):
    waiting = step(ended(deleted=deleted), after=10_000)
    assert waiting.stage == "Measuring"
    assert waiting.evidence.burner.complete


@pytest.mark.parametrize(
    ("burner", "kind", "quoted"),
    [
        (None, "Interrupted", ""),
        (pod(RUNNING, deleted=True), "Interrupted", ""),
        (ended(STOPPED, 3, deleted=True), "Interrupted", ""),
        (ended(STOPPED, 3, phase="Failed"), None, "stopped by SIGTERM"),
        (pod(NO_IMAGE), "CannotStart", "no such host"),
        (failed("UnexpectedAdmissionError", "unhealthy"), "NotAdmitted", "unhealthy"),
        (failed("OutOfcpu", "requested: 100"), "Interrupted", "OutOfcpu: requested"),
        (ended(STOPPED, 3, phase="Failed", conditions=EVICTED), "Interrupted", "low on resource"),
        (ended(LOST, 137, "ContainerStatusUnknown"), "Interrupted", LOST),
        (ended(NO_HOOK, 128, "StartError"), "CannotStart", "nvidia-container-cli: device error"),
        (pod({"waiting": {"reason": "SignatureValidationFailed"}}), "CannotStart", "Signature"),
        (pod({"waiting": {"reason": "RegistryUnavailable"}}), "CannotStart", "RegistryUnavailable"),
        (pod(phase="Failed"), "Crashed", ""),
        (ended("", 137, "OOMKilled"), "OOMKilled", ""),
        (ended("Traceback\n" * 300 + "ImportError: libcuda", 1), "Crashed", "ImportError: libcuda"),
        (ended(code=139, reason="Error"), "Crashed", "139"),
        (reporting(version=2), "Crashed", "version"),
        (reporting(phases=[phase(1, 0, 60, busy=float("nan"))]), "Crashed", "phases.0.busy"),
        (reporting(phases=[phase(1, 9, 99), phase(0.5, 0, 9)]), "Crashed", "out of order"),
        (ended(json.dumps(report()).replace("GPU-", 'x\\"} or {a=\\"')), "Crashed", "device.uuid"),
    ],
)
def test_a_pod_that_goes_wrong_ends_in_a_verdict_that_says_how(burner, kind, quoted):
    judgement = step(burner, after=60)
    (finding,), error = judgement.findings, judgement.evidence.pod_error
    assert (finding.reason, error and error.kind) == ("BurnerFailed", kind)
    assert quoted in finding.message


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
@pytest.mark.wording
def test_the_fix_fits_the_way_that_the_pod_failed(burner, words):
    assert words in step(burner, after=60).findings[0].fix


@pytest.mark.parametrize("cut", [0, 9])
@pytest.mark.wording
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
    blamed = {link.title: link.reasons for link in chain_of(status, False) if link.reasons}
    assert blamed == {"Cluster": ["OperatorError"]}
