"""A burner pod between its binding and its start, in the shapes that a real kubelet gives."""

import pytest

from migprobe.planner.pod_state import has_ended, is_deleted_before_start
from migprobe.planner.steps import first_evidence, follow_pod, is_slow_to_start
from tests.support.builders import CREATED, SETTINGS, ended, pod, resource
from tests.support.scenes import T0

WAITING = {"waiting": {"reason": "PodInitializing"}}
DONE = {"terminated": {"exitCode": 0}}
AT_ONCE = {"lastTimestamp": CREATED}
NO_HANDLER = AT_ONCE | {"reason": "FailedCreatePodSandBox", "message": 'no runtime for "nvidia"'}
PULLING = AT_ONCE | {"reason": "Pulling", "message": 'Pulling image "burner"'}
STARTED = AT_ONCE | {"reason": "Started"}
NO_DNS = AT_ONCE | {"reason": "MissingClusterDNS", "message": "harmless", "type": "Warning"}


def initializing(**states):
    inits = [{"name": name, "state": s, "ready": s == DONE} for name, s in states.items()]
    return pod(WAITING, initContainerStatuses=inits)


def step(burner, after, *events):
    """`after` counts from the pod's binding."""
    run = resource()
    return follow_pod(run, burner, first_evidence(run, SETTINGS), SETTINGS, T0 - 5 + after, events)


@pytest.mark.parametrize("reason", ["FailedCreatePodSandBox", "NetworkNotReady", "FailedMount"])
def test_a_pod_that_gets_no_sandbox_gives_up_within_a_minute_and_quotes_the_kubelet(reason):
    burner, events = initializing(pull=WAITING), (NO_HANDLER | {"reason": reason}, NO_DNS)
    assert step(burner, 1, *events).until == T0 + 40
    assert [is_slow_to_start(burner, SETTINGS, T0 + each) for each in (39, 40)] == [False, True]
    (finding,) = step(burner, 45, *events).findings
    assert f'{reason}: no runtime for "nvidia"' in finding.message
    assert "burner.runtimeClassName" in finding.fix


def test_the_newest_failure_is_quoted():
    older = NO_HANDLER | {"message": "older", "lastTimestamp": "2027-01-01T00:00:00Z"}
    newer = NO_HANDLER | {"message": "newer", "lastTimestamp": "2027-01-01T00:00:09Z"}
    assert "newer" in step(initializing(pull=WAITING), 45, newer, older).findings[0].message


@pytest.mark.parametrize("events", [(PULLING,), (NO_HANDLER, PULLING, NO_DNS), ()])
def test_a_slow_pull_is_awaited_and_watched_until_the_start_timeout(events):
    burner = initializing(pull=WAITING)
    assert step(burner, 100, *events).until == T0 + 105
    (finding,) = step(burner, 300, *events).findings
    assert "300" in finding.message
    assert ("Pulling image" in finding.message) == bool(events)
    assert "burner.startTimeout" in finding.fix


def test_a_failed_pull_shows_on_the_init_container():
    burner = initializing(pull={"waiting": {"reason": "ErrImagePull", "message": "not found"}})
    assert "ErrImagePull: not found" in step(burner, 45, PULLING).findings[0].message


def test_an_image_that_cannot_run_ends_the_run_at_once():
    crash = {"exitCode": 255, "reason": "Error", "message": "exec format error"}
    (finding,) = step(initializing(pull={"terminated": crash}), 1).findings
    assert "Error: exec format error" in finding.message


def test_an_injected_proxy_that_holds_the_burner_back_is_named():
    held = initializing(**{"istio-init": DONE, "istio-proxy": {"running": {}}, "pull": WAITING})
    (finding,) = step(held, 45, PULLING, STARTED).findings
    assert "istio-proxy" in finding.message
    assert finding.facts.variant == "Sidecar"
    assert step(initializing(setup=DONE, pull=WAITING), 45, STARTED).stage == "Starting"


def test_an_injected_container_that_is_pulled_or_has_just_started_is_awaited():
    held = initializing(pull=DONE, otel={"running": {}})
    lately = STARTED | {"lastTimestamp": "2027-01-15T08:01:05Z"}  # T0 + 65
    assert {step(held, 72, each).stage for each in (PULLING, lately)} == {"Starting"}
    assert "otel" in step(held, 100, lately).findings[0].message


@pytest.mark.parametrize(
    ("burner", "grace", "expected"),
    [
        (initializing(pull=WAITING), 5, True),
        (pod(), 5, True),
        (initializing(pull=DONE), 5, False),  # the container with the device may be starting
        (initializing(pull=WAITING), None, False),
        (initializing(pull=WAITING), 0, False),  # a finalizer keeps it
        (pod({"running": {}}), 5, False),
        (ended(), 5, False),
    ],
)
def test_only_a_deleted_pod_whose_image_is_not_there_is_removed_by_force(burner, grace, expected):
    assert (
        is_deleted_before_start(burner | {"metadata": {"deletionGracePeriodSeconds": grace}})
        is expected
    )


def test_a_pod_has_ended_before_its_phase_says_so_but_not_while_a_sidecar_runs():
    burner = ended(phase="Running")
    assert has_ended(burner)
    burner["status"]["containerStatuses"].append({"name": "proxy", "state": {"running": {}}})
    assert not has_ended(burner)
    assert not has_ended(pod())


def test_a_pod_that_a_queue_holds_back_names_its_gate_and_frees_a_fleets_slot():
    gated = pod(node=None, conditions=[{"type": "PodScheduled", "reason": "SchedulingGated"}])
    gated["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
    run = resource(spec={"node": "n"})
    (finding,) = follow_pod(run, gated, first_evidence(run, SETTINGS), SETTINGS, T0).findings
    assert (finding.reason.verdict, "burner.podLabels" in finding.fix) == ("Skipped", True)
    assert "kueue.x-k8s.io/admission" in finding.message
