"""Is a wrong reading only a measurement that covered more than one interval?"""

from migprobe.api.findings import Reason
from migprobe.judge.case import Case
from migprobe.judge.fit import long_window
from migprobe.judge.fit.alignment import NOISE
from migprobe.judge.fit.series import SeriesFit
from migprobe.judge.found import Found, found


def no_window_was_stretched(case: Case, fit: SeriesFit) -> Found | None:
    response = fit.response
    if not fit.is_wrong(response) or not _could_be_stretched(case, fit):
        return None
    hold = case.hold_of(case.load.hold + 2 * case.collect)
    return found(
        Reason.TOO_FEW_SAMPLES,
        "long_window",
        metric=fit.metric,
        response=response,
        hold_seconds=hold,
    )


CHECKS = (no_window_was_stretched,)


def _could_be_stretched(case: Case, fit: SeriesFit) -> bool:
    # Without pod labels, whatever is active in the end may be a tenant's.
    taken_at = case.taken_at if case.telemetry.holders or fit.samples[-1][1] < NOISE else 0
    return long_window.could_be_healthy(fit, taken_at, case.cadence.stalled)
