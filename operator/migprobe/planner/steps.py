"""What a run does next, given its pod and its node. No I/O and no clock."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from migprobe.api.evidence import PAUSED, Evidence, PodError, PodFailure
from migprobe.api.model import TEXT_BYTES, one_line, unix
from migprobe.api.resources import ProbeRun
from migprobe.api.status import Stage
from migprobe.judge import Judgement, judge
from migprobe.planner.names import pod_name
from migprobe.planner.offers import (
    Nodes,
    maintenance_of,
    matching,
    offers_of,
    with_unhealthy_devices,
)
from migprobe.planner.pod_spec import Json, cadence_of
from migprobe.planner.pod_start import start_failure, start_timeout
from migprobe.planner.pod_state import (
    DELETED,
    Ended,
    Running,
    Starting,
    Unscheduled,
    created_at,
    node_clock,
    pod_state,
)
from migprobe.planner.settings import PlannerSettings

RETRY_CREATE_S = 3
# An API server that has just started refuses everything, until it has read its roles.
REFUSAL_GRACE_S = 5
# Time for the kubelet's first three tries, and short enough to free the device within a minute.
START_GRACE_S = 45
EVENTS_EVERY_S = 10
# In a fleet's round, every busy node holds a slot for this long.
BUSY_GRACE_S = 5


@dataclass(frozen=True)
class Waiting:
    stage: Stage
    message: str
    evidence: Evidence
    until: float | None
    """When to look again, if no change of the run, its pod or its node comes first."""
    has_pod: bool = True


Step = Waiting | Judgement


class RequestError(Protocol):
    """What the planner needs to know of a failed request to the API server."""

    @property
    def is_refusal(self) -> bool: ...

    @property
    def stable_message(self) -> str: ...


def first_evidence(run: ProbeRun, settings: PlannerSettings) -> Evidence:
    return Evidence(
        resource=run.spec.offer,
        tolerance=run.spec.tolerance,
        accept=run.spec.accept,
        cadence=settings.cadence,
        started_at=run.metadata.creation_timestamp.timestamp(),
        node=run.spec.node,
    )


def without_a_node(run: ProbeRun, evidence: Evidence, nodes: Nodes) -> Judgement:
    broken = with_unhealthy_devices(run.spec, nodes)
    if not broken and (maintenance := maintenance_of(run.spec, nodes)):
        return judge(evidence.adding(maintenance=maintenance))
    offers = offers_of(matching(run.spec, nodes), run.spec.offer)
    return judge(evidence.adding(offers=offers, node=broken or evidence.node))


def queued(evidence: Evidence, settings: PlannerSettings) -> Waiting:
    why = PAUSED if settings.paused else "other runs use up the budget of the cluster or the node"
    return Waiting(Stage.QUEUED, f"Waiting, since {why}.", evidence, None, has_pod=False)


def after_refusal(
    error: RequestError, since: float, evidence: Evidence, settings: PlannerSettings, now: float
) -> Step:
    if now >= since + (REFUSAL_GRACE_S if error.is_refusal else settings.burner.start_timeout):
        refusal = PodError(kind=PodFailure.REFUSED, message=f"The burner pod was refused: {error}")
        return judge(evidence.adding(pod_error=refusal))
    message = one_line(f"Trying again to create the burner pod: {error.stable_message}", TEXT_BYTES)
    return Waiting(Stage.STARTING, message, evidence, now + RETRY_CREATE_S, has_pod=False)


def after_exception(run: ProbeRun, settings: PlannerSettings, error: Exception) -> Judgement:
    failure = PodError(kind=PodFailure.OPERATOR, message=f"The operator failed: {error!r}")
    if run.status.evidence:
        with suppress(Exception):  # this evidence may be what made the judge fail
            return judge(run.status.evidence.adding(pod_error=failure))
    return judge(first_evidence(run, settings).adding(pod_error=failure))


def is_slow_to_start(pod: Json, settings: PlannerSettings, now: float) -> bool:
    """Only then does `follow_pod` need its Events."""
    state = pod_state(pod)
    return isinstance(state, Starting) and now >= _expected_start(state, settings)


def _expected_start(state: Starting, settings: PlannerSettings) -> float:
    return unix(state.since) + min(START_GRACE_S, settings.burner.start_timeout)


def follow_pod(
    run: ProbeRun,
    pod: Json | None,
    evidence: Evidence,
    settings: PlannerSettings,
    now: float,
    events: Sequence[Json] = (),
) -> Step:
    if pod is None:
        return judge(evidence.adding(pod_error=DELETED))
    created = created_at(pod)
    evidence = evidence.adding(
        node=pod["spec"].get("nodeName") or run.spec.node,
        pod=f"{settings.namespace}/{pod_name(run)}",
        cadence=cadence_of(pod) or evidence.cadence,
        started_at=created,
    )
    schedule_by = created + settings.burner.start_timeout
    end_by = schedule_by + pod["spec"]["activeDeadlineSeconds"]
    match pod_state(pod):
        case Unscheduled(why, since, gates):
            if run.spec.node and since:
                schedule_by = min(schedule_by, unix(since) + BUSY_GRACE_S)
            if now >= schedule_by:
                return judge(evidence.adding(unscheduled=why, scheduling_gates=gates))
            wanted = f"a free {evidence.resource}: {why}" if since else "the scheduler."
            message = one_line(f"Waiting for {wanted}", TEXT_BYTES)
            return Waiting(Stage.STARTING, message, evidence, schedule_by)
        case Starting(since) as state:
            failure = start_failure(pod, events, now)
            start_by = unix(since) + settings.burner.start_timeout
            message = failure.message if failure else f"Starting the burner on {evidence.node}."
            if now < (expected := _expected_start(state, settings)):
                return Waiting(Stage.STARTING, message, evidence, expected)
            if failure or now >= start_by:
                failure = failure or start_timeout(events, now - unix(since))
                return judge(evidence.adding(pod_error=failure))
            return Waiting(Stage.STARTING, message, evidence, min(now + EVENTS_EVERY_S, start_by))
        case Running() if now < end_by:
            message = f"Playing two levels of load on {evidence.node}."
            return Waiting(Stage.LOADING, message, evidence, end_by)
        case Running():
            message = f"The burner pod had not finished after {now - created:.0f} s."
            error = PodError(kind=PodFailure.INTERRUPTED, message=message)
            return judge(evidence.adding(pod_error=error))
        case Ended(report, pod_error):
            evidence = evidence.adding(
                burner=report, pod_error=pod_error, reported_at=round(now, 3)
            )
            if report and report.complete and not pod_error:
                clocks = node_clock(pod, report.phases[-1].end, now)
                return measuring(evidence.adding(clocks=clocks), until=0)
            return judge(evidence)


def measuring(evidence: Evidence, until: float) -> Waiting:
    return Waiting(Stage.MEASURING, "Waiting for the samples to reach Prometheus.", evidence, until)


def holds_a_device(step: Step) -> bool:
    return isinstance(step, Waiting) and step.has_pod and step.stage is not Stage.MEASURING
