"""Searches for the exporter timing under which the samples are a multiple of the true load.

The exporter measures once an interval, and Prometheus stores the newest measurement at each
scrape. So a sample describes a window of time that ended some while before the sample's own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from migprobe.api.evidence import Sample
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.true_load import TrueLoad

COMMON_INTERVALS = (60, 45, 30, 25, 20, 15, 10, 5, 3, 2, 1)
SPOT_WINDOW_S = 1
"""GPU_UTIL, and by one account the profiling ratios before Hopper, are not interval means."""
MAX_ALIGNMENTS, LAG_STEPS_PER_HOLD = 8, 10
NOISE = 0.02
# Other tenants may use the device before and after the load, but idleness is the better guess.
IDLE_WEIGHT = 0.02
WHOLLY = 0.97
"""The share of a window that must lie in a span of time for it to measure that span."""
WRONG_HALVES = tuple(step / 20 for step in range(21) if abs(step - 10) >= 2)

by_cost = attrgetter("cost")


@dataclass(frozen=True)
class Timing:
    interval: float
    window: float
    alignment: float
    """A time at which a new measurement appears."""
    lag: float = 0
    """How long before that its window ended."""

    def window_of(self, time: float) -> tuple[float, float]:
        end = time - (time - self.alignment) % self.interval - self.lag
        return end - self.window, end


@dataclass(frozen=True)
class Explanation:
    """Errors are mean squares in units of the noise: up to 1, the samples raise no objection."""

    timing: Timing
    unexplained: float
    """The error that no earlier or later tenant could account for."""
    cost: float
    """What the search minimises: `unexplained`, and a little for each tenant that it assumes."""


def explain(
    load: TrueLoad, samples: Sequence[Sample], collect: float, skew: float = CLOCK_SKEW_S
) -> Explanation:
    """Tries the expected collect interval first, and shorter ones only while the samples object."""
    tried = []
    for interval, window in _cadences(collect):
        tried.append(_search(load, samples, _timings(samples, interval, window), skew))
        if tried[-1].cost <= 1:
            return tried[-1]
    return next((each for each in tried if each.unexplained <= 1), min(tried, key=by_cost))


def explain_as_wrong_at_half(
    load: TrueLoad, samples: Sequence[Sample], collect: float
) -> list[Explanation]:
    """The rival accounts: the series gives half load some other share of its full reading."""
    bent = (replace(load, half=load.half._replace(busy=half)) for half in WRONG_HALVES)
    timings = _timings(samples, collect, collect)
    return [_search(each, samples, timings, CLOCK_SKEW_S) for each in bent]


def _cadences(expected: float) -> Iterator[tuple[float, float]]:
    for interval in (expected, *(common for common in COMMON_INTERVALS if common < expected)):
        yield interval, interval
        if interval > SPOT_WINDOW_S:
            yield interval, SPOT_WINDOW_S


def _search(
    load: TrueLoad, samples: Sequence[Sample], timings: Sequence[tuple[Timing, float]], skew: float
) -> Explanation:
    attempts = (_best_lag(load, samples, timing, skew + leeway) for timing, leeway in timings)
    return min(attempts, key=by_cost)


def _timings(
    samples: Sequence[Sample], interval: float, window: float
) -> list[tuple[Timing, float]]:
    """When new measurements may appear, give or take a leeway.

    All times between two scrapes group the samples alike, and the best grouping is one in which
    the samples of a measurement are equal.
    """
    offsets = sorted({round(time % interval, 2) for time, _ in samples})
    found = []
    for early, late in pairwise([*offsets, offsets[0] + interval]):
        alignment, leeway = (early + late) / 2, (late - early) / 2
        groups: dict[float, list[float]] = {}
        for time, value in samples:
            groups.setdefault((time - alignment) // interval, []).append(value)
        found.append((sum(max(group) - min(group) for group in groups.values()), alignment, leeway))
    found.sort(key=lambda each: (each[0], -each[2]))
    least_spread = found[0][0]
    return [
        (Timing(interval, window, alignment), leeway)
        for spread, alignment, leeway in found[:MAX_ALIGNMENTS]
        if spread <= least_spread + NOISE
    ]


def _best_lag(
    load: TrueLoad, samples: Sequence[Sample], timing: Timing, leeway: float
) -> Explanation:
    windows = [(*timing.window_of(time), value) for time, value in samples]
    peak = max(NOISE, *(abs(value) for _, value in samples))
    noise = len(samples) * (NOISE * peak / 2) ** 2

    def attempt(lag: float) -> Explanation:
        points = [(*load.over(start - lag, end - lag), value) for start, end, value in windows]
        unexplained, if_idle = (error / noise for error in _squared_errors(points))
        return Explanation(
            replace(timing, lag=lag), unexplained, unexplained + IDLE_WEIGHT * if_idle
        )

    low, high = -leeway, timing.interval + leeway
    steps = math.ceil(LAG_STEPS_PER_HOLD * (high - low) / load.hold) + 2
    step = (high - low) / steps
    best = min((attempt(low + i * step) for i in range(steps + 1)), key=by_cost)
    while (step := step / 2) > timing.window * NOISE / 4:
        nearby = (best.timing.lag - step, best.timing.lag + step)
        best = min([best, *(attempt(lag) for lag in nearby if low <= lag <= high)], key=by_cost)
    return best


def _squared_errors(points: Sequence[tuple[float, float, float]]) -> tuple[float, float]:
    """Under the best gain, with other tenants and without. A point is (load, outside, value)."""
    inside = [(true, value) for true, outside, value in points if outside <= 1 - WHOLLY]
    weight = sum(true * true for true, _ in inside)
    if not weight:
        return math.inf, math.inf
    gain = sum(true * value for true, value in inside) / weight
    unexplained = if_idle = 0.0
    for true, outside, value in points:
        excess = value - gain * true
        unexplained += (excess if excess < 0 else max(excess - gain * outside, 0)) ** 2
        if_idle += excess**2
    return unexplained, if_idle
