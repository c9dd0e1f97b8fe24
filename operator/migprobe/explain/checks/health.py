"""Checks of the errors that the GPU, the driver and DCGM report themselves."""

from collections.abc import Iterator

from migprobe.api.findings import PassiveFinding, Reason, Subjects, passive_finding
from migprobe.dcgm.fields import Role
from migprobe.explain.observations import Clue, Mark, Observations


def driver_errors(seen: Observations) -> Iterator[PassiveFinding]:
    if lines := seen.clues.get(Clue.DRIVER_ERROR):
        yield passive_finding(Reason.DRIVER_ERROR, line=lines[0])
    elif unread := seen.marked(Mark.ERROR):
        yield passive_finding(Reason.DRIVER_ERROR, "some_values", subjects=unread)


def xids(seen: Observations) -> Iterator[PassiveFinding]:
    marked, lines = seen.marked(Mark.XID), seen.clues.get(Clue.XID)
    if marked or lines:
        yield passive_finding(Reason.XID_ERROR, subjects=marked, lines=lines)


def throttling(seen: Observations) -> Iterator[PassiveFinding]:
    heated = (each.subject() for each in seen.devices() if each.peak(Role.THERMAL_TIME))
    if slowed := seen.marked(Mark.SLOWDOWN):
        yield passive_finding(Reason.THROTTLED, subjects=slowed)
    elif earlier := Subjects.of(heated):
        yield passive_finding(Reason.THROTTLED, "earlier", subjects=earlier)


def dcgm_failed(seen: Observations) -> Iterator[PassiveFinding]:
    if lines := seen.clues.get(Clue.DCGM_FAILED):
        yield passive_finding(Reason.DCGM_FAILED, line=lines[0])
    elif lines := seen.clues.get(Clue.DCGM_ERROR):
        yield passive_finding(Reason.DCGM_FAILED, "logged_error", line=lines[0])
