"""Can a series be matched to the load in time? A doubt about that is never a pass or a fault."""

import math
from dataclasses import replace
from itertools import pairwise

from migprobe.api.findings import Finding, Reason
from migprobe.judge.cadence import (
    CLOCK_SKEW_S,
    JITTER,
    LONGEST_HOLD_S,
    hold_needed,
    is_repeated,
    patience,
)
from migprobe.judge.case import Case, error
from migprobe.judge.checks.clock import fix_for_a_delay
from migprobe.judge.checks.sample import is_flat
from migprobe.judge.fit.alignment import NOISE
from migprobe.judge.fit.frames import changes_of
from migprobe.judge.fit.response import LOW_LEVEL, Response
from migprobe.judge.fit.series import SeriesFit

DOUBT = 0.06
"""Beyond the tolerance. One measurement of a level, or a ramp beside it, can be that far off."""
FEW = 2
BLURRED = 0.5
"""Full load reads at least this if the exporter is up to four times as slow as expected."""


def longer_hold(case: Case, seconds: float) -> str:
    if case.load.hold >= LONGEST_HOLD_S - 1 or seconds > LONGEST_HOLD_S:
        return (
            "Shorten the exporter's collect interval, or the scrape interval: these would need "
            f"more than the {LONGEST_HOLD_S // 60}m that spec.hold allows."
        )
    return f"Set spec.hold to {max(seconds, 5):.0f}s."


def samples_are_on_time(case: Case, fit: SeriesFit) -> Finding | None:
    best, tolerance = fit.explanations[0], case.tolerance
    if fit.could_be_healthy or len({value for _, value in fit.samples}) == 1:
        return None
    # If full load is missing where it is due, it is enough to find that level somewhere else.
    full, half = best.response.readings
    idle_at_half = half.values and max(half.values) < tolerance * half.load
    misplaced = full.is_wrong(fit.lowest, tolerance) or idle_at_half or best.objection > tolerance
    for late in fit.explain(skew=2 * patience(case.cadence)):
        response = late.response
        seen = response.complete or (misplaced and response.full.values)
        if not seen or fit.is_wrong(response):
            continue
        if not misplaced and abs(late.lag) < 2 * case.collect:
            return _too_few(case, fit, "It fits only if a measurement was off its time")
        return error(
            Reason.TELEMETRY_LATE,
            f"{fit.metric} fits the load only if its samples are {abs(late.lag):.0f} s "
            f"{'late' if late.lag > 0 else 'early'}, which the exporter's timing does not explain.",
            "The pod labels came in time, so the exporter serves old values: restart it on this "
            "node, and check its collect interval."
            if case.burner_as_holder and late.lag > 0
            else fix_for_a_delay(case),
        )
    return None


def field_kept_its_interval(case: Case, fit: SeriesFit) -> Finding | None:
    """A field that is slower than expected blurs the levels, and reads as a wrong gain."""
    if fit.could_be_healthy or is_flat(fit.series) or _is_scaled(case, fit):
        return None
    changes = changes_of(fit.samples)
    # The shortest, since a steady load can give the same value twice.
    steps = [(later[1] - earlier[1], later[0] - earlier[1]) for earlier, later in pairwise(changes)]
    # Of many, one is left out: a timer that is nearly two scrapes long sometimes needs only one.
    interval, unchanged = min(sorted(steps)[len(steps) > FEW + 1 :], default=(0, 0))
    is_clear = len(steps) > FEW or interval > (1 + JITTER) * (case.collect + fit.longest_gap)
    if not is_clear or unchanged < (1 - NOISE) * case.collect:
        return None
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{fit.metric} changed at most every {interval:.0f} s, where a measurement every "
        f"{case.collect:g} s was expected.",
        longer_hold(case, max(3 * interval, 2 * case.load.hold)),
    )


def interval_is_known(case: Case, fit: SeriesFit) -> Finding | None:
    if case.cadence.measured or fit.could_be_healthy or max(v for _, v in fit.samples) <= BLURRED:
        return None
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{fit.metric} does not fit the load, but its interval could not be measured. One every "
        f"{case.collect:g} s was expected.",
        f"{longer_hold(case, 2 * case.load.hold)} Exporting DCGM_FI_DEV_POWER_USAGE lets the "
        "operator measure the interval beforehand.",
    )


def _is_scaled(case: Case, fit: SeriesFit) -> bool:
    return case.cadence.measured and any(e.is_proportional(case.tolerance) for e in fit.responses)


def accounts_agree(case: Case, fit: SeriesFit) -> Finding | None:
    responses, lowest, tolerance = fit.responses, fit.lowest, case.tolerance

    def is_surely_wrong(response: Response) -> bool:
        if not fit.is_wrong(response):
            return False
        values = response.half.values
        spread = (max(values) - min(values)) / response.half.load if len(set(values)) > 1 else DOUBT
        doubt = min(spread + NOISE, DOUBT) if len(values) <= FEW else NOISE
        doubt += fit.scatter / max(case.load.half.busy, LOW_LEVEL)
        # A window that was not quite inside the level can only have lowered a value.
        highest = replace(response.full, values=tuple(sorted(response.full.values)[-1:]))
        if highest.is_wrong(lowest, tolerance):
            return True
        # The same goes for a low reading of the second level, on top of a gain that is in order.
        gain = min(highest.reported / highest.load, 1) if highest.values and highest.load else 1
        return replace(response, full=highest).is_wrong(lowest * gain, tolerance + doubt)

    if responses[0].complete and all(map(is_surely_wrong, responses)):
        return None
    if not all(each.complete for each in responses):
        return _too_few(case, fit, "A whole level may have gone unseen")
    close = all(each.is_right(lowest, tolerance + DOUBT) for each in responses)
    if close and fit.is_right(responses[0]) and not _may_be_on_its_way_down(case, fit):
        return None
    low, *_, high = sorted(2 * [round(each.half.reported, 2) for each in responses])
    read = f"{low:.0%}" if low == high else f"from {low:.0%} to {high:.0%}"
    return _too_few(case, fit, f"At {case.load.half.busy:.0%} load it read {read}")


def _may_be_on_its_way_down(case: Case, fit: SeriesFit) -> bool:
    """A series that reads high passes through the right value as the load ends."""
    full, level = fit.response.readings
    shown = [each for each in fit.samples if each[0] >= level.times[-1]]
    steps = ((a[0], *b) for a, b in pairwise(shown) if a[1] != b[1])
    last, time, after = next(steps, (0, math.inf, math.inf))
    ends_at_once = after < NOISE * level.load and time - last < case.collect
    if any(fit.is_wrong(e) and e.half.reported > level.reported for e in fit.responses):
        is_usual = fit.lowest * level.load - NOISE < level.reported <= (1 + NOISE) * level.load
        return not is_usual or ends_at_once or case.taken_at < time + 1e-3
    # A series that came down to the level in steps leaves it in steps too.
    between = (value for time, value in fit.samples if full.times[-1] < time < level.times[0])
    is_a_mean = any(level.reported + 0.1 < each < full.reported - NOISE for each in between)
    return ends_at_once and is_a_mean and len(level.values) == 1 and fit.frames[0].is_exact


def _too_few(case: Case, fit: SeriesFit, doubt: str) -> Finding:
    gap, last = fit.longest_gap, fit.samples[-1][0]
    if last < case.load.end - case.cadence.scrape_seconds - CLOCK_SKEW_S:
        return error(
            Reason.TOO_FEW_SAMPLES,
            f"{fit.metric} has no samples after second {max(last, 0):.0f} of the load's "
            f"{case.load.end:.0f}.",
            "Check that the exporter on this node kept running, and see its `up` series.",
        )
    needed = hold_needed(case.collect, gap, is_repeated(case.cadence))
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{fit.metric} has samples up to {gap:.0f} s apart, of a measurement every "
        f"{case.collect:g} s. That is too few for a level of {case.load.hold:.0f} s. {doubt}.",
        f"{longer_hold(case, max(needed, case.load.hold + case.collect))} If scrapes fail, see the "
        "exporter's `up` series.",
    )
