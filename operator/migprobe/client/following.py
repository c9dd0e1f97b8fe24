"""Follows a probe until it has a verdict that counts."""

import asyncio
from collections.abc import Callable

from migprobe.api.findings import Verdict
from migprobe.api.model import TEXT_BYTES, one_line
from migprobe.api.resources import RUN_NOW, UtilizationProbe
from migprobe.api.status import Trigger
from migprobe.kube.cluster import ApiError, Cluster, Json, collection

POLL_S = 1


class NoVerdict(Exception):
    """Waiting has ended without one."""


def awaited(probe: UtilizationProbe) -> str | None:
    """What must still happen before the status has a verdict that counts."""
    status = probe.status
    if status.observed_generation != probe.metadata.generation:
        return "Waiting for the operator to see this spec. If that lasts, run `migprobe doctor`."
    stalled = next((each for each in status.conditions if each.type == "Stalled"), None)
    if stalled and not status.verdict:
        raise NoVerdict(f"{stalled.reason}: {stalled.message}")
    run_now = probe.metadata.annotations.get(RUN_NOW)
    is_asked = run_now and run_now != status.last_handled_run_now
    if is_asked and probe.spec.suspend:
        raise NoVerdict("the probe is suspended, so run-now starts no round")
    if is_asked:
        return "Waiting for run-now's round. Another round, or the pause switch, can hold it back."
    if not status.verdict:
        return status.message or "Waiting for a verdict."
    # A recurring probe shows its old verdict until the round that was asked for has ended.
    if status.round and status.round.trigger is Trigger.RUN_NOW and not status.round.finished_at:
        return f"Waiting for round {status.round.number} to end."
    return None


def measured_nothing(probe: UtilizationProbe) -> bool:
    """Whoever asked for a round wants its result, and not a pass from before it."""
    status = probe.status
    skipped = sum(each.targets for each in status.causes or [] if each.verdict is Verdict.SKIPPED)
    was_asked = status.round is not None and status.round.trigger is Trigger.RUN_NOW
    return was_asked and status.coverage is not None and skipped >= status.coverage.targets


async def follow(cluster: Cluster, name: str, limit: int, say: Callable[[str], None]) -> Json:
    said = "The API server has not answered."
    try:
        async with asyncio.timeout(limit):
            while isinstance(seen := await _look(cluster, name), str):
                if (line := one_line(seen, TEXT_BYTES)) != said:
                    say(said := line)
                await asyncio.sleep(POLL_S)
            return seen
    except TimeoutError:
        raise NoVerdict(f"no verdict after {limit} s. {said}") from None


async def _look(cluster: Cluster, name: str) -> Json | str:
    """The finished probe, or else what is awaited."""
    try:
        body = await cluster.get(collection(UtilizationProbe), name)
    except ApiError as error:
        # Refusals too: an API server that has just started knows no roles yet.
        return f"Cannot read the probe: {error.stable_message}"
    if body is None:
        raise NoVerdict(f"there is no UtilizationProbe {name}")
    return awaited(UtilizationProbe.model_validate(body)) or body
