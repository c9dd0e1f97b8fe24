"""Is a wrong reading only a measurement that covered more than one interval?"""

import math
from itertools import product

from migprobe.api.findings import Finding, Reason
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.case import HEALTHY_SHORTFALL, Case, error
from migprobe.judge.checks.timing import longer_hold
from migprobe.judge.fit.alignment import NOISE
from migprobe.judge.fit.frames import Measurement
from migprobe.judge.fit.long_window import LongWindow
from migprobe.judge.fit.series import SeriesFit

BLURRED_TOP = 0.7
"""Long windows leave a healthy series at least this much of full load."""
ACTIVE = 2 * NOISE
SECOND_WATCHER = 2 / 3
"""Its interval over the exporter's: of those that were recorded, the one that blurs most."""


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
    response, stalled = fit.response, case.cadence.stalled
    # Without pod labels, whatever is active in the end may be a tenant's.
    taken_at = case.taken_at if case.telemetry.holders or fit.samples[-1][1] < NOISE else 0
    is_high = response.full.reported > BLURRED_TOP
    if is_high and (_begins_early(fit) or _ends_late(fit, taken_at) or _fits_a_second_watcher(fit)):
        return True
    # One long window lowers both levels only in a stall.
    shape = (case.tolerance + min(1 - fit.lowest, HEALTHY_SHORTFALL)) / 2
    if response.is_proportional(shape) and not (stalled and is_high):
        return False
    return LongWindow(fit, taken_at, stalled).explains_the_series()


def _begins_early(fit: SeriesFit) -> bool:
    before = [v for time, v in fit.samples if -fit.collect < time < fit.explanations[0].load_from]
    return bool(before) and before[-1] > ACTIVE > min(before)


def _fits_a_second_watcher(fit: SeriesFit) -> bool:
    """With a watcher of another field, each window spans two of that one's intervals, and ends
    when it last collected. Then no window need lie inside a level."""
    load, theirs = fit.load, SECOND_WATCHER * fit.collect

    def fits(each: Measurement, shift: float, phase: float, gain: float) -> bool:
        end = each.end + shift - (each.end + shift - phase) % theirs
        due, start = gain * load.mean(end - 2 * theirs, end), end - 2 * theirs
        is_inside = start >= 0 and end <= load.end
        return fit.lowest * due - NOISE <= each.value <= (due + NOISE if is_inside else math.inf)

    for frame in (each for each in fit.frames if each.is_exact):
        first, last = frame.earliest - CLOCK_SKEW_S, frame.latest + CLOCK_SKEW_S
        shifts = (first + (last - first) * step / 4 for step in range(5))
        phases = (theirs * step / 16 for step in range(16))
        gains = (1, 1 - fit.tolerance / 2)
        if any(
            all(fits(e, *how) for e in frame.measurements) for how in product(shifts, phases, gains)
        ):
            return True
    return False


def _ends_late(fit: SeriesFit, taken_at: float) -> bool:
    rest_from = max(each.rest_from for each in fit.explanations)
    after = [value for time, value in fit.samples if rest_from <= time < taken_at]
    return bool(after) and after[0] > ACTIVE and min(after) < fit.load.half.busy / 2
