"""Measures the scrape and collect intervals from series that already exist."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import fmean, median_low

from migprobe.api.evidence import Cadence, Signal
from migprobe.dcgm import dialects
from migprobe.dcgm.dialects import RESTLESS, Labels, equals, metric_of, one_of, spelled
from migprobe.dcgm.samples import HOLE, Point, merged, spacing
from migprobe.prometheus.answers import Rejected, Unreachable
from migprobe.prometheus.store import Store, across, raw
from migprobe.promql.rows import Row

HISTORY_S, RECENT_S = 900, 300
MAX_NODES = 20
FEWEST_STEPS = 3
TELLING = (*RESTLESS, *dialects.metrics_for(Signal.ENGINE, Signal.SM))


def of_nodes(store: Store, nodes: Sequence[str], now: float, fallback: Cadence) -> Cadence:
    """From a GPU of one of these nodes, or else any GPU: an exporter may not know its node."""
    named = [[one_of(name, sorted(nodes)[:MAX_NODES])] for name in dialects.NODE_LABELS]
    anywhere: list[list[str]] = [[]]
    now += store.clock_offset() or 0

    def any_series(choices: list[list[str]], names: str) -> str:
        recent = (f"last_over_time({raw(store, RECENT_S, names, *each)})" for each in choices)
        return f"topk(1, {' or '.join(recent)})"

    try:
        for choices in (named, anywhere) if nodes else (anywhere,):
            if rows := across(store, TELLING, partial(any_series, choices), now):
                return of_device(store, rows[0].metric, now, fallback) or fallback
    except (Unreachable, Rejected):
        pass  # the run reports that, if it lasts
    return fallback


def of_device(store: Store, labels: Labels, now: float, fallback: Cadence) -> Cadence | None:
    identifying = (spelled(labels, name) for name in ("UUID", "GPU_I_ID"))
    device = [equals(name, labels.get(name, "")) for name in identifying]
    rows = across(store, TELLING, lambda names: raw(store, HISTORY_S, names, *device), now)
    return measure(rows, fallback)


def telling(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if metric_of(row.metric).upper() in TELLING]


def measure(rows: Sequence[Row], fallback: Cadence) -> Cadence | None:
    if (scrape := spacing(rows)) is None:
        return None
    restless_series = _by_metric(rows, restless=True)
    restless, profiling = (
        max((_steps(each, scrape) for each in series), key=len, default=[])
        for series in (restless_series, _by_metric(rows, restless=False))
    )
    restless = _since_a_slowdown(restless, scrape)
    steps = restless if len(restless) >= FEWEST_STEPS else profiling
    # The exporter can collect its profiling fields on a slower timer of their own.
    if len(profiling) >= FEWEST_STEPS and min(profiling) > HOLE * (median_low(steps) + scrape):
        steps = profiling
    scrape = max(round(scrape, 1), 0.1)
    if len(steps) < FEWEST_STEPS:
        return Cadence(collect_seconds=fallback.collect_seconds, scrape_seconds=scrape)
    # A longer step spans a value that came twice.
    longest = median_low(steps) + 1.1 * scrape
    collect = fmean(step for step in steps if step <= longest)
    unchanged = map(_longest_unchanged, restless_series)
    return Cadence(
        collect_seconds=_rounded(collect),
        scrape_seconds=scrape,
        measured=True,
        stalled=min(unchanged) >= 0.95 * collect if steps is restless else None,
    )


def _since_a_slowdown(steps: list[float], scrape: float) -> list[float]:
    """After a change to a longer interval, the history's many short steps would outvote it."""
    latest = steps[-FEWEST_STEPS:]
    is_regular = len(latest) == FEWEST_STEPS and max(latest) - min(latest) <= 1.1 * scrape
    return latest if is_regular and min(latest) > HOLE * (median_low(steps) + scrape) else steps


def _by_metric(rows: Sequence[Row], restless: bool) -> list[Sequence[Point]]:
    names = {metric_of(row.metric) for row in rows}
    return [
        merged([row for row in rows if metric_of(row.metric) == name])
        for name in sorted(names)
        if (name.upper() in RESTLESS) == restless
    ]


def _steps(points: Sequence[Point], scrape: float) -> list[float]:
    """The times from one change of value to the next, where a failed scrape blurs neither."""
    changes = [
        time if time - before < HOLE * scrape else None
        for (before, old), (time, new) in pairwise(points)
        if new != old
    ]
    return [b - a for a, b in pairwise(changes) if a is not None and b is not None]


def _longest_unchanged(points: Sequence[Point]) -> float:
    runs = ([time for time, _ in run] for _, run in groupby(points, lambda point: point[1]))
    return max((times[-1] - times[0] for times in runs), default=0)


def _rounded(seconds: float) -> float:
    return max(round(seconds) if seconds > 10 else round(seconds, 1), 0.1)
