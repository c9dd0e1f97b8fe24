"""Follows a probe until it has a verdict that counts."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from migprobe.api.findings import Verdict
from migprobe.api.model import TEXT_BYTES, Json, one_line
from migprobe.api.resources import RUN_NOW, UtilizationProbe
from migprobe.api.status import Trigger
from migprobe.kube.cluster import ApiError, Cluster, collection

POLL_S = 1
QUIET_POLLS = 5
"""A working operator sees a new spec within this many polls."""


class NoVerdict(Exception):
    """The wait has ended without a verdict."""


def is_observed(probe: UtilizationProbe) -> bool:
    return probe.status.observed_generation == probe.metadata.generation


def awaited(probe: UtilizationProbe) -> str | None:
    """What must still happen before the status has a verdict that counts."""
    status = probe.status
    if not is_observed(probe):
        return "No operator has seen this spec yet. Run `migprobe doctor`."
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
    """Whether run-now's round skipped every target, so that any pass is an older one."""
    status = probe.status
    skipped = sum(each.targets for each in status.causes or [] if each.verdict is Verdict.SKIPPED)
    was_asked = status.round is not None and status.round.trigger is Trigger.RUN_NOW
    return was_asked and status.coverage is not None and skipped >= status.coverage.targets


async def follow(cluster: Cluster, name: str, limit: int, say: Callable[[str], None]) -> Json:
    """Returns the finished probe, and tells `say` each change of its progress."""
    shown, line = None, "The API server has not answered."
    with suppress(TimeoutError):
        async with asyncio.timeout(limit):
            for polls in count():
                try:
                    body = await cluster.get(collection(UtilizationProbe), name)
                except ApiError as error:
                    # Refusals too: an API server that has just started knows no roles yet.
                    line, is_routine = f"Cannot read the probe: {error.stable_message}", False
                else:
                    if body is None:
                        raise NoVerdict(f"there is no UtilizationProbe {name}")
                    probe = UtilizationProbe.model_validate(body)
                    if (progress := awaited(probe)) is None:
                        return body
                    line, is_routine = progress, polls < QUIET_POLLS and not is_observed(probe)
                line = one_line(line, TEXT_BYTES)
                if line != shown and not is_routine:
                    say(shown := line)
                await asyncio.sleep(POLL_S)
    raise NoVerdict(f"no verdict after {limit} s. {line}")
