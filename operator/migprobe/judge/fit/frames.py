"""Which stretch of time each sample can have measured, up to one unknown shift for them all.

The exporter measures each field once an interval, on a timer of its own, and Prometheus stores
the newest measurement at each scrape. A value is a mean over that interval, or a spot reading.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, groupby, pairwise
from statistics import median
from typing import NamedTuple

from migprobe.api.evidence import Sample
from migprobe.judge.cadence import REPEATED

# A measured interval is not exact, and the exporter's timer drifts.
STRETCHES = (1, 1.008, 0.992, 1.016, 0.984, 1.025, 0.975, 1.035, 0.965)
TIMER_JITTER = 0.12
"""How far one collection may be off its time, in intervals."""
PROVEN_FASTER = 0.75


Change = tuple[float, float]
"""The times of two neighbouring samples that differ."""


class Measurement(NamedTuple):
    start: float
    end: float
    value: float
    times: tuple[float, ...]
    """Of the samples that hold it."""


@dataclass(frozen=True)
class Frame:
    measurements: list[Measurement]
    earliest: float
    latest: float
    """The range of the shift, with clocks that agree."""
    is_exact: bool = True
    """False if each window is only known to lie within its measurement's start and end."""


def changes_of(samples: Sequence[Sample]) -> list[Change]:
    return [(a[0], b[0]) for a, b in pairwise(samples) if a[1] != b[1]]


def frames(samples: Sequence[Sample], collect: float, until: float) -> list[Frame]:
    """One of these is true, unless the exporter collects less often than every `collect` s.

    The load shows from second 0 to `until`.
    """
    changes = changes_of(samples)
    # A timer can move for good, as when a second watcher of the field leaves.
    under_load = [(before, after) for before, after in changes if after > 0 and before < until]
    steps = [later[0] - earlier[0] for earlier, later in pairwise(samples)]
    if steps and collect >= 0.95 * REPEATED * median(steps):
        for known, jitter in ((changes, 0.0), (under_load, 0.0), (under_load, TIMER_JITTER)):
            for interval in (collect * stretch for stretch in STRETCHES):
                if found := list(_on_a_grid(samples, known, interval, jitter * interval)):
                    return found
    return [one_by_one(samples, _own_interval(under_load, collect))]


def _own_interval(changes: Sequence[Change], collect: float) -> float:
    """A second watcher of a field makes it faster than the rest. Each change takes an interval."""
    pairs = combinations(enumerate(changes), 2)
    longest = min(((b[1] - a[0]) / (j - i) for (i, a), (j, b) in pairs), default=collect)
    return longest if longest <= PROVEN_FASTER * collect else collect


def _on_a_grid(
    samples: Sequence[Sample], changes: Sequence[Change], interval: float, jitter: float
) -> Iterator[Frame]:
    """Every phase of the timer under which the value changes only with a new measurement."""
    offsets = sorted({round(time % interval, 2) for time, _ in samples})
    # All phases between two scrapes group the samples alike.
    for early, late in pairwise([*offsets, offsets[0] + interval]):
        middle, leeway = (early, jitter) if jitter else ((early + late) / 2, (late - early) / 2)
        if any(
            _tick(a, middle + jitter, interval) == _tick(b, middle - jitter, interval)
            for a, b in changes
        ):
            continue
        ticks = _ticks(samples, changes, middle, interval, jitter)
        if any(ticks[before] == ticks[after] for before, after in changes):
            continue
        measurements = []
        for tick, group in groupby(samples, lambda sample: ticks[sample[0]]):  # noqa: B023
            times, values = zip(*group, strict=True)
            end = middle + tick * interval
            measurements.append(Measurement(end - interval, end, values[0], times))
        # Exporter 3.x shows a measurement up to one interval after it ended.
        yield Frame(measurements, -leeway - interval, leeway)


def _tick(time: float, phase: float, interval: float) -> float:
    return (time - phase) // interval


def _ticks(
    samples: Sequence[Sample],
    changes: Sequence[Change],
    phase: float,
    interval: float,
    jitter: float,
) -> dict[float, float]:
    """The number of the collection that each sample holds. Within `jitter` of a collection's time,
    a sample holds it only once the value has changed."""
    ticks = {time: _tick(time, phase + jitter, interval) for time, _ in samples}
    for before, after in changes if jitter else ():
        if ticks[before] == ticks[after]:
            ticks[after] = _tick(after, phase - jitter, interval)
    return dict(zip(ticks, accumulate(ticks.values(), max), strict=True))


def one_by_one(samples: Sequence[Sample], collect: float) -> Frame:
    """A measurement began no earlier than the one before it appeared."""
    measurements = []
    ends_of_runs = [-float("inf")] * 2
    for value, run in groupby(samples, lambda sample: sample[1]):
        for time, _ in run:
            start = max(time - 2 * collect, ends_of_runs[-2])
            measurements.append(Measurement(start, time, value, (time,)))
        ends_of_runs.append(measurements[-1].end)
    return Frame(measurements, -collect, 0, is_exact=False)
