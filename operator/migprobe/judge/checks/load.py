"""Is the load proven, and was it the only one?"""

from migprobe.api.burner import Phase
from migprobe.api.findings import Reason
from migprobe.judge.case import Case
from migprobe.judge.found import Found, found

MAX_BUSY_ERROR = 0.1
MAX_PAUSED = 0.01
TIGHT_EFFICIENCY, WIDE_EFFICIENCY = 0.8, 0.5
NEIGHBOUR_SHARE = 0.4
"""A neighbour fills more than this share of the time that the second level leaves idle."""


def kernel_was_not_paused(case: Case) -> Found | None:
    phase = max(case.report.phases, key=lambda each: each.paused)
    if phase.paused <= MAX_PAUSED:
        return None
    return found(Reason.SHARED_DEVICE, "time_sliced", **_work(case, phase))


def levels_were_held(case: Case) -> Found | None:
    phase = max(case.report.phases, key=lambda each: abs(each.busy - each.level))
    if abs(phase.busy - phase.level) <= MAX_BUSY_ERROR:
        return None
    return found(Reason.BURNER_FAILED, "no_cpu", **_work(case, phase))


def load_was_reached(case: Case) -> Found | None:
    short = next((phase for phase in case.report.phases if _fell_short(case, phase)), None)
    if short is None:
        return None
    # Under MPS a neighbour runs beside the kernel, and never pauses it.
    response = case.measured[0].response if case.measured else None
    share = case.load.half.busy + NEIGHBOUR_SHARE * (1 - case.load.half.busy)
    if response and response.half.reported > share * response.full.reported > 0:
        return found(Reason.SHARED_DEVICE, "neighbour", response=response, **_work(case, short))
    return found(Reason.LOAD_FELL_SHORT, **_work(case, short))


CHECKS = (kernel_was_not_paused, load_was_reached, levels_were_held)


def _fell_short(case: Case, phase: Phase) -> bool:
    needed = WIDE_EFFICIENCY if case.report.expectation == "wide" else TIGHT_EFFICIENCY
    return phase.efficiency < needed or phase.checked_sms < case.device.sms


def _work(case: Case, phase: Phase) -> dict[str, object]:
    return {"phase": phase, "load": case.report.load, "sms": case.device.sms}
