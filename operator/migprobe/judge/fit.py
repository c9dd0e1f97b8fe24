"""Fits reported = gain x true, through the exporter's unknown timing.

The exporter measures once an interval, and Prometheus stores the newest measurement at each
scrape. So a sample describes a window of time that ended some while before the sample's own. The
search finds the windows that explain the samples best; the gain then comes from those that lie
within one load level. All times are seconds since the load began.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from migprobe.api.burner import Phase
from migprobe.api.evidence import Sample
from migprobe.judge.timing import CLOCK_SKEW_S

COMMON_INTERVALS = (60, 30, 20, 15, 10, 5, 2, 1)
SPOT_WINDOW_S = 1
"""GPU_UTIL, and by one account the profiling ratios before Hopper, are not interval means."""
MAX_ALIGNMENTS, LAG_STEPS_PER_HOLD = 8, 10
NOISE = 0.02
# Other tenants may use the device before and after the load, but idleness is the better guess.
IDLE_WEIGHT = 0.02
WHOLLY = 0.97
SELF_EVIDENT_MEASUREMENTS = 4
WINDOW_JITTER_S = 0.1


@dataclass(frozen=True)
class Load:
    """The true load over time."""

    spans: tuple[tuple[float, float, float], ...]
    """Start, end and busy share of each level."""

    @classmethod
    def of(cls, phases: Sequence[Phase]) -> "Load":
        origin = phases[0].start
        return cls(tuple((p.start - origin, p.end - origin, p.busy) for p in phases))

    @property
    def end(self) -> float:
        return self.spans[-1][1]

    @property
    def hold(self) -> float:
        return min(end - start for start, end, _ in self.spans)

    def over(self, start: float, end: float) -> tuple[float, float]:
        """The mean load in a window, and the share of the window that lies outside the load."""
        if end <= 0 or start >= self.end:
            return 0, 1
        area = sum(busy * _overlap(start, end, a, b) for a, b, busy in self.spans)
        return area / (end - start), 1 - _overlap(start, end, 0, self.end) / (end - start)

    def bounds(self, start: float, end: float) -> tuple[float, float]:
        """The least and most that the device can have done, with other tenants and jitter."""
        shifted = [self.over(start + by, end + by) for by in (-WINDOW_JITTER_S, WINDOW_JITTER_S)]
        return min(true for true, _ in shifted), max(true + outside for true, outside in shifted)


@dataclass(frozen=True)
class Timing:
    interval: float
    window: float
    alignment: float
    """A time at which a new measurement appears."""
    lag: float
    """How long before that its window ended."""

    def window_of(self, time: float) -> tuple[float, float]:
        end = time - (time - self.alignment) % self.interval - self.lag
        return end - self.window, end


@dataclass(frozen=True)
class Reading:
    """The samples that measured one load level."""

    load: float
    values: tuple[float, ...]
    measurements: int
    """How many of the values are independent, and not repeated scrapes."""

    @property
    def reported(self) -> float:
        return fmean(self.values)

    def error(self, gain: float) -> float:
        """The mean distance of the samples from gain x load, as a share of the load."""
        return fmean(abs(value - gain * self.load) for value in self.values) / self.load


@dataclass(frozen=True)
class Response:
    """How a series answered the load."""

    readings: tuple[Reading, ...]
    bounds: tuple[tuple[float, float, float], ...]
    """For every sample, the least and most load that its window can have held, and its value."""
    lag: float

    @property
    def gain(self) -> float:
        product = sum(reading.load * reading.reported for reading in self.readings)
        return product / sum(reading.load**2 for reading in self.readings)

    def error(self, gain: float) -> float:
        return max(reading.error(gain) for reading in self.readings)

    def is_proportional(self, tolerance: float) -> bool:
        return self.gain > NOISE and self.error(self.gain) <= tolerance * self.gain

    def is_anchored(self, tolerance: float) -> bool:
        """A lone reading may be a ramp that passes for a level, unless the ramps fit as well."""
        if min(reading.measurements for reading in self.readings) >= SELF_EVIDENT_MEASUREMENTS:
            return True
        gain = self.gain
        return all(
            gain * (least - tolerance) <= value <= gain * (most + tolerance)
            for least, most, value in self.bounds
        )

    def has_shape_of_load(self, tolerance: float) -> bool:
        return self.is_proportional(tolerance) and self.is_anchored(tolerance)


class Candidate(NamedTuple):
    cost: float
    """What the search minimises: `unexplained`, and a little for each tenant that it assumes."""
    unexplained: float
    """The squared error that no earlier or later tenant could account for."""
    timing: Timing


def fit(
    load: Load, samples: Sequence[Sample], collect: float, skew: float = CLOCK_SKEW_S
) -> Timing:
    """Tries the expected collect interval first, and shorter ones only while the samples object."""
    noise = (NOISE * max(abs(value) for _, value in samples)) ** 2 * len(samples) / 4
    tried = []
    for interval, window in _cadences(collect):
        candidates = [
            _best_lag(load, samples, Timing(interval, window, alignment, 0), skew + leeway)
            for alignment, leeway in _alignments(samples, interval)
        ]
        best = min(candidates, key=attrgetter("cost"))
        if best.cost <= noise:
            return best.timing
        tried.append(best)
    plausible = (candidate for candidate in tried if candidate.unexplained <= noise)
    return next(plausible, min(tried, key=attrgetter("cost"))).timing


def respond(load: Load, samples: Sequence[Sample], timing: Timing) -> Response:
    measured = [(timing.window_of(time), value) for time, value in samples]
    readings = []
    for start, end, busy in load.spans:
        enough = WHOLLY * max(_overlap(*window, start, end) for window, _ in measured)
        inside = [(w, value) for w, value in measured if _overlap(*w, start, end) >= enough]
        windows, values = zip(*inside, strict=True)
        readings.append(Reading(busy, values, len({round(end, 3) for _, end in windows})))
    return Response(
        readings=tuple(readings),
        bounds=tuple((*load.bounds(*window), value) for window, value in measured),
        lag=fmean(time - fmean(timing.window_of(time)) for time, _ in samples),
    )


def _cadences(expected: float) -> Iterator[tuple[float, float]]:
    for interval in (expected, *(common for common in COMMON_INTERVALS if common < expected)):
        yield interval, interval
        if interval > SPOT_WINDOW_S:
            yield interval, SPOT_WINDOW_S


def _alignments(samples: Sequence[Sample], interval: float) -> list[tuple[float, float]]:
    """When new measurements may appear, give or take a leeway.

    All times between two scrapes group the samples alike, and the best grouping is one in which
    the samples of a measurement are equal.
    """
    offsets = sorted({round(time % interval, 2) for time, _ in samples})
    ranked = []
    for early, late in pairwise([*offsets, offsets[0] + interval]):
        alignment = (early + late) / 2
        groups: dict[float, list[float]] = {}
        for time, value in samples:
            groups.setdefault((time - alignment) // interval, []).append(value)
        spread = sum(max(values) - min(values) for values in groups.values())
        ranked.append((spread, early - late, alignment))
    ranked.sort()
    return [
        (alignment, -width / 2)
        for spread, width, alignment in ranked[:MAX_ALIGNMENTS]
        if spread <= ranked[0][0] + NOISE
    ]


def _best_lag(load: Load, samples: Sequence[Sample], timing: Timing, leeway: float) -> Candidate:
    ends = [(timing.window_of(time)[1], value) for time, value in samples]

    def attempt(lag: float) -> Candidate:
        points = [(*load.over(end - lag - timing.window, end - lag), value) for end, value in ends]
        return Candidate(*_errors(points), replace(timing, lag=lag))

    low, high = -leeway, timing.interval + leeway
    steps = math.ceil(LAG_STEPS_PER_HOLD * (high - low) / load.hold) + 2
    step = (high - low) / steps
    best = min((attempt(low + i * step) for i in range(steps + 1)), key=attrgetter("cost"))
    while (step := step / 2) > timing.window * NOISE / 4:
        nearby = (best.timing.lag - step, best.timing.lag + step)
        attempts = (attempt(lag) for lag in nearby if low <= lag <= high)
        best = min([best, *attempts], key=attrgetter("cost"))
    return best


def _errors(points: Sequence[tuple[float, float, float]]) -> tuple[float, float]:
    """A Candidate's two errors under the best gain. A point is (load, share outside, value)."""
    inside = [(true, value) for true, outside, value in points if outside <= 1 - WHOLLY]
    weight = sum(true * true for true, _ in inside)
    if not weight:
        return math.inf, math.inf
    gain = sum(true * value for true, value in inside) / weight
    if_idle = unexplained = 0.0
    for true, outside, value in points:
        excess = value - gain * true
        if_idle += excess**2
        unexplained += (excess if excess < 0 else max(excess - gain * outside, 0)) ** 2
    return unexplained + IDLE_WEIGHT * if_idle, unexplained


def _overlap(start: float, end: float, other_start: float, other_end: float) -> float:
    return max(min(end, other_end) - max(start, other_start), 0)
