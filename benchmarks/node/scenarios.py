"""What can happen to a burner pod, and what must come of it under either kubelet."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.node.trial import SETTLE_S, Json, Trial, Wrong
from migprobe.api.evidence import PodFailure
from migprobe.api.findings import Reason

LONG = "10m"


class Outcome(NamedTuple):
    verdict: str
    reason: str
    has_a_log: bool


@dataclass(frozen=True)
class Scenario:
    name: str
    reason: Reason
    has_a_log: bool
    failure: PodFailure | None = None
    quotes: tuple[str, ...] = ()
    """Kubernetes' own words, which the verdict's message must pass on."""
    evidence: dict[str, object] = field(default_factory=dict)
    """Fields that the verdict's evidence must have."""
    fault: str = "TelemetryAgrees"
    hold: str | None = None
    act: Callable[[Trial], None] = lambda trial: None

    @property
    def expected(self) -> Outcome:
        return Outcome(self.reason.verdict.value, self.reason.value, self.has_a_log)

    def has_the_cause(self, status: Json) -> bool:
        evidence = status["evidence"]
        return (
            self.failure in (None, evidence.get("podError", {}).get("kind"))
            and all(each in status["message"] for each in self.quotes)
            and self.evidence.items() <= evidence.items()
        )


@contextmanager
def timed(trial: Trial, key: str) -> Iterator[None]:
    began = time.monotonic()
    yield
    trial.seconds[key] = round(time.monotonic() - began, 1)


def serve_a_tenant(trial: Trial, key: str) -> None:
    with timed(trial, key):
        status = trial.add_tenant()
    if status["phase"] != "Running":
        raise Wrong(f"the tenant did not run: {status.get('message')}")


def preempt(trial: Trial) -> None:
    trial.await_the_load()
    serve_a_tenant(trial, "tenant_wait_s")


def preempt_in_the_pull(trial: Trial) -> None:
    """The pull does not end until the tenant runs, however long that takes."""
    trial.await_event("Pulling")
    try:
        serve_a_tenant(trial, "tenant_wait_in_pull_s")
    finally:
        trial.sandbox.finish_pull(trial.node.name)
    trial.await_event("Started")
    time.sleep(SETTLE_S)
    if any(message.endswith("burner") for message in trial.events("Started")):
        raise Wrong("the burner started on the tenant's slice")


def skip_the_scheduler(trial: Trial) -> None:
    """Whoever holds the slice, the kubelet refuses such a tenant. The manual says so."""
    trial.await_the_load()
    if (status := trial.add_tenant(nodeName=trial.node.name)).get("reason") != REJECTED:
        raise Wrong(f"the tenant was not refused: {status}")


def evict(trial: Trial) -> None:
    trial.await_the_load()
    trial.evict()


def drain(trial: Trial) -> None:
    trial.await_the_load()
    trial.drain()


def restart_the_kubelet(trial: Trial) -> None:
    trial.await_the_load()
    trial.sandbox.restart_kubelet(trial.node.name)
    trial.await_the_loss_of_the_devices()


def fail_to_start(trial: Trial) -> None:
    trial.await_event("FailedCreatePodSandBox")
    with timed(trial, "slice_free_after_failure_s"):
        trial.await_a_free_slice()


REJECTED, FAILED = "UnexpectedAdmissionError", Reason.BURNER_FAILED
ONE_DOWN = {"devices": 1, "unhealthy": 1, "needed": 1}
SCENARIOS = (
    Scenario("pass", Reason.TELEMETRY_AGREES, True),
    Scenario("preemption", Reason.PREEMPTED, False, hold=LONG, act=preempt),
    Scenario("eviction", Reason.PREEMPTED, False, PodFailure.EVICTED, hold=LONG, act=evict),
    Scenario("drain", Reason.NODE_IN_MAINTENANCE, False, hold=LONG, act=drain),
    Scenario("unscheduled-tenant", Reason.TELEMETRY_AGREES, True, act=skip_the_scheduler),
    Scenario("kubelet-restart", Reason.TELEMETRY_AGREES, True, hold="10s", act=restart_the_kubelet),
    Scenario("scaled-slice", Reason.SCALED_TO_SMALLEST_SLICE, True, fault="ScaledToSmallestSlice"),
    Scenario("crash", FAILED, True, PodFailure.CRASHED, ("139",), fault="BurnerCrashes"),
    Scenario("oom-killed", FAILED, True, PodFailure.OOM_KILLED, fault="BurnerLeaks"),
    Scenario(
        "slow-pull", Reason.PREEMPTED, False, fault="ImagePullStalls", act=preempt_in_the_pull
    ),
    Scenario(
        "missing-image", FAILED, False, PodFailure.CANNOT_START, ("Image",), fault="ImagePullFails"
    ),
    Scenario(
        "admission-error",
        FAILED,
        False,
        PodFailure.NOT_ADMITTED,
        (REJECTED, "MIG device"),
        fault="AllocateFails",
    ),
    Scenario(
        "missing-runtime",
        FAILED,
        False,
        PodFailure.NO_SANDBOX,
        ('no runtime for "nvidia" is configured',),
        fault="NoRuntimeHandler",
        act=fail_to_start,
    ),
    Scenario(
        "unhealthy-device",
        Reason.DEVICE_UNHEALTHY,
        True,
        evidence={"unhealthyBefore": 0, "health": ONE_DOWN | {"pluginIsUp": True}},
        fault="DeviceUnhealthy",
    ),
    Scenario(
        "plugin-down",
        Reason.NO_HEALTHY_DEVICE,
        True,
        evidence={"health": ONE_DOWN | {"pluginIsUp": False}},
        fault="NoHealthyDevice",
    ),
)
