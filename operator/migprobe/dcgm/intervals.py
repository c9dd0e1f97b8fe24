"""Finds the scrape and collect intervals from when the values of a device's series change."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean, median_low

from migprobe.api.evidence import Cadence, Signal
from migprobe.dcgm.fields import ALWAYS_CHANGING_METRICS, metrics_for
from migprobe.dcgm.labels import metric_of
from migprobe.dcgm.samples import GAP, merged, spacing
from migprobe.promql.rows import Point, Row

FEWEST_STEPS = 3
INTERVAL_METRICS = (*ALWAYS_CHANGING_METRICS, *metrics_for(Signal.ENGINE, Signal.SM))


def cadence_of(rows: Sequence[Row], fallback: Cadence) -> Cadence | None:
    rows = [row for row in rows if metric_of(row.metric).upper() in INTERVAL_METRICS]
    if (scrape := spacing(rows)) is None:
        return None
    changing_series = _by_metric(rows, changing=True)
    changing, profiling = (
        max((_steps(each, scrape) for each in series), key=len, default=[])
        for series in (changing_series, _by_metric(rows, changing=False))
    )
    changing = _since_a_slowdown(changing, scrape)
    steps = changing if len(changing) >= FEWEST_STEPS else profiling
    # The exporter can collect its profiling fields on a slower timer of their own.
    if len(profiling) >= FEWEST_STEPS and min(profiling) > GAP * (median_low(steps) + scrape):
        steps = profiling
    scrape = max(round(scrape, 1), 0.1)
    if len(steps) < FEWEST_STEPS:
        return Cadence(collect_seconds=fallback.collect_seconds, scrape_seconds=scrape)
    # A longer step spans a value that came twice.
    longest = median_low(steps) + 1.1 * scrape
    usual = sorted(step for step in steps if step <= longest)
    # Only a stall keeps a value for a whole interval, and the longest step may be that stall.
    unchanged = min(map(_longest_unchanged, changing_series), default=0)
    stalled = unchanged >= 0.995 * fmean(usual[:-1] or usual)
    return Cadence(
        collect_seconds=_rounded(fmean(usual)),
        scrape_seconds=scrape,
        measured=True,
        stalled=stalled if steps is changing else None,
    )


def _since_a_slowdown(steps: list[float], scrape: float) -> list[float]:
    """The steps since a change to a longer interval, which the earlier ones would outvote."""
    latest = steps[-FEWEST_STEPS:]
    is_regular = len(latest) == FEWEST_STEPS and max(latest) - min(latest) <= 1.1 * scrape
    return latest if is_regular and min(latest) > GAP * (median_low(steps) + scrape) else steps


def _by_metric(rows: Sequence[Row], changing: bool) -> list[Sequence[Point]]:
    names = {metric_of(row.metric) for row in rows}
    return [
        merged([row for row in rows if metric_of(row.metric) == name])
        for name in sorted(names)
        if (name.upper() in ALWAYS_CHANGING_METRICS) == changing
    ]


def _steps(points: Sequence[Point], scrape: float) -> list[float]:
    """The times from one change of value to the next, where a failed scrape blurs neither."""
    changes = [
        time if time - before < GAP * scrape else None
        for (before, old), (time, new) in pairwise(points)
        if new != old
    ]
    return [b - a for a, b in pairwise(changes) if a is not None and b is not None]


def _longest_unchanged(points: Sequence[Point]) -> float:
    runs = ([time for time, _ in run] for _, run in groupby(points, lambda point: point[1]))
    return max((times[-1] - times[0] for times in runs), default=0)


def _rounded(seconds: float) -> float:
    return max(round(seconds) if seconds > 10 else round(seconds, 1), 0.1)
