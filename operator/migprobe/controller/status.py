"""The one writer of status: conditions as kstatus reads them, and an Event for each verdict."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from migprobe.api.findings import Verdict
from migprobe.api.model import one_line
from migprobe.api.resources import GROUP, Condition, ProbeRun, Stage, Status, UtilizationProbe
from migprobe.controller.cluster import EVENTS, ApiError, Cluster, Json

S = TypeVar("S", bound=Status)
log = logging.getLogger(__name__)


async def write_status(
    cluster: Cluster,
    resource: ProbeRun | UtilizationProbe,
    status: Status,
    stage: Stage,
    now: float,
) -> None:
    """`stage` stands in for the reason until there is a verdict."""
    moment = datetime.fromtimestamp(now, UTC)
    generation = resource.metadata.generation
    status = with_conditions(status, stage, generation, resource.status.conditions, moment)
    if status.to_wire() == resource.status.to_wire():
        return
    await cluster.replace_status(resource, status.to_wire())
    if status.verdict:
        log.info(
            "%s %s: %s, %s", resource.kind, resource.metadata.name, status.verdict, status.reason
        )
        try:
            await cluster.create(EVENTS, _event(resource, status, moment))
        except ApiError as error:
            log.warning("No Event for %s: %s", resource.metadata.name, error)


def with_conditions(
    status: S, stage: Stage, generation: int, before: Sequence[Condition], now: datetime
) -> S:
    states: dict[Any, Any]
    if status.verdict is None:
        states = {"Ready": "Unknown", "Reconciling": "True"}
    elif status.verdict is Verdict.PASSED:
        states = {"Ready": "True"}
    else:
        states = {"Ready": "False", "Stalled": "True"}
    since = {(each.type, each.status): each.last_transition_time for each in before}
    conditions = [
        Condition(
            type=type_,
            status=state,
            reason=status.reason or stage,
            message=status.message or "",
            observed_generation=generation,
            last_transition_time=since.get((type_, state), now.replace(microsecond=0)),
        )
        for type_, state in states.items()
    ]
    return status.model_copy(update={"observed_generation": generation, "conditions": conditions})


def stage_of(status: Status) -> Stage:
    reasons = {condition.reason for condition in status.conditions}
    return next((stage for stage in Stage if stage in reasons), Stage.STARTING)


def _event(resource: ProbeRun | UtilizationProbe, status: Status, now: datetime) -> Json:
    alarming = status.verdict in (Verdict.FAILED, Verdict.INCONCLUSIVE)
    return {
        "metadata": {"name": f"migprobe-{resource.metadata.uid}-{resource.metadata.generation}"},
        "regarding": resource.reference(),
        "type": "Warning" if alarming else "Normal",
        "reason": status.reason,
        "action": "Judge",
        "note": one_line(f"{status.verdict}: {status.message}", 1024),
        "eventTime": now.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "reportingController": f"{GROUP}/operator",
        "reportingInstance": "migprobe",
    }
