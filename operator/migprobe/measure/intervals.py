"""Measures the scrape and collect intervals from series that already exist."""

from collections.abc import Sequence
from functools import partial

from migprobe.api.evidence import Cadence
from migprobe.dcgm.intervals import INTERVAL_METRICS, cadence_of
from migprobe.dcgm.labels import NODE_LABELS, spelled
from migprobe.prometheus.answers import Rejected, Unreachable
from migprobe.prometheus.store import Store, across, raw
from migprobe.promql.build import equals, one_of
from migprobe.promql.rows import Labels

HISTORY_S, RECENT_S = 900, 300
MAX_NODES = 20


def of_nodes(store: Store, nodes: Sequence[str], now: float, fallback: Cadence) -> Cadence:
    """The cadence of a GPU of these nodes, or else of any: an exporter may not know its node."""
    named = [[one_of(name, sorted(nodes)[:MAX_NODES])] for name in NODE_LABELS]
    anywhere: list[list[str]] = [[]]
    now += store.clock_offset() or 0

    def any_series(choices: list[list[str]], names: str) -> str:
        recent = (f"last_over_time({raw(store, RECENT_S, names, *each)})" for each in choices)
        return f"topk(1, {' or '.join(recent)})"

    try:
        for choices in (named, anywhere) if nodes else (anywhere,):
            if rows := across(store, INTERVAL_METRICS, partial(any_series, choices), now):
                return of_device(store, rows[0].metric, now, fallback) or fallback
    except (Unreachable, Rejected):
        pass  # the run reports that, if it lasts
    return fallback


def of_device(store: Store, labels: Labels, now: float, fallback: Cadence) -> Cadence | None:
    identifying = (spelled(labels, name) for name in ("UUID", "GPU_I_ID"))
    device = [equals(name, labels.get(name, "")) for name in identifying]
    rows = across(store, INTERVAL_METRICS, lambda names: raw(store, HISTORY_S, names, *device), now)
    return cadence_of(rows, fallback)
