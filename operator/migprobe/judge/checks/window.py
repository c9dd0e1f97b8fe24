"""Is a wrong reading only a measurement that covered more than one interval?"""

from migprobe.api.findings import Finding, Reason
from migprobe.judge.case import Case, error
from migprobe.judge.checks.timing import longer_hold
from migprobe.judge.fit.alignment import NOISE
from migprobe.judge.fit.long_window import LongWindows
from migprobe.judge.fit.series import SeriesFit


def no_window_was_stretched(case: Case, fit: SeriesFit) -> Finding | None:
    response = fit.response
    if not fit.is_wrong(response) or not _could_be_stretched(case, fit):
        return None
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{fit.metric} read {response.full.reported:.0%} at full load and "
        f"{response.half.reported:.0%} at {response.half.load:.0%}. A measurement over more than "
        "one interval would explain that, as DCGM gives when it stalls or has a second watcher.",
        longer_hold(case, case.load.hold + 2 * case.collect),
    )


def _could_be_stretched(case: Case, fit: SeriesFit) -> bool:
    # Without pod labels, whatever is active in the end may be a tenant's.
    taken_at = case.taken_at if case.telemetry.holders or fit.samples[-1][1] < NOISE else 0
    return LongWindows(fit, taken_at, case.cadence.stalled).explain_the_series()
