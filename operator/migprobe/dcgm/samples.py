"""Makes one short series of the many that Prometheus may hold for a field of a device."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from migprobe.dcgm.labels import source_of
from migprobe.dcgm.units import is_blank
from migprobe.promql.rows import Point, Row

MAX_SAMPLES = 60
"""The most for each series, so that a run stays within 16 KB unless its queries are refused."""
LARGEST = 2**47
"""No field that a probe reads comes near this, and arithmetic on it stays finite."""
GAP = 1.5
"""A step of so many scrape intervals has a scrape missing."""


def spacing(rows: Sequence[Row]) -> float | None:
    """The scrape interval. Where many scrapes fail, the shorter steps still show it."""
    steps = sorted(b[0] - a[0] for row in rows for a, b in pairwise(row.values) if b[0] > a[0])
    if not steps:
        return None
    return median_low(step for step in steps if step < GAP * steps[len(steps) // 8])


def merged(rows: Sequence[Row]) -> list[Point]:
    """Joins series that follow each other, as when a pod label changes, and drops replicas."""
    if len(rows) > 1:
        step = spacing(rows) or 0
        weights: Counter[object] = Counter()
        for row in rows:
            weights[source_of(row.metric)] += len(row.values)
        ranked = sorted(rows, key=lambda r: (-weights[source_of(r.metric)], source_of(r.metric)))
        points: list[Point] = []
        for row in ranked:
            times = [time for time, _ in points]
            follows = not (times and row.values) or row.values[0][0] > times[-1] + 0.9 * step
            points += (
                row.values if follows else (e for e in row.values if _is_clear(times, e[0], step))
            )
            points.sort()
    else:
        points = [point for row in rows for point in row.values]
    return [each for each in points if abs(each[1]) < LARGEST and not is_blank(each[1])]


def _is_clear(times: Sequence[float], time: float, step: float) -> bool:
    at = bisect(times, time)
    return all(abs(time - other) > 0.9 * step for other in times[max(at - 1, 0) : at + 1])


def simultaneous(rows: Sequence[Row], start: float, end: float) -> list[Row]:
    """A typical set of series that have a sample at the same time."""
    step = spacing(rows) or 0

    def at(time: float) -> list[Row]:
        return [row for row in rows if _is_near(row.values, time, 0.55 * step)]

    moments = [time for row in rows for time, _ in row.values if start <= time <= end]
    found = sorted(map(at, moments[:: len(moments) // 20 + 1]), key=len)
    return found[len(found) * 2 // 3] if found else []


def _is_near(points: Sequence[Point], time: float, within: float) -> bool:
    at = bisect(points, (time,))
    return any(abs(other - time) <= within for other, _ in points[max(at - 1, 0) : at + 1])


def missed(points: Sequence[Point], step: float, start: float, end: float) -> int:
    """How many samples are missing between two others."""

    def due(before: float, after: float) -> Iterator[float]:
        return (before + step * n for n in range(1, round((after - before) / step)))

    return sum(start <= time <= end for a, b in pairwise(points) for time in due(a[0], b[0]))


def thinned(times: Sequence[float], start: float, end: float) -> set[float]:
    """At most MAX_SAMPLES of the times. Those from `start` to `end` get three quarters."""
    inside = _evenly([time for time in times if start <= time <= end], MAX_SAMPLES * 3 // 4)
    outside = [time for time in times if not start <= time <= end]
    # From the newest on, which may be the only one that shows the device at rest.
    return {*inside, *_evenly(outside[::-1], MAX_SAMPLES - len(inside))}


def _evenly(times: Sequence[float], most: int) -> Sequence[float]:
    return times[:: max(math.ceil(len(times) / most), 1)]
