"""Counts the devices that Prometheus knows, without any load."""

from collections.abc import Sequence

from migprobe.api.evidence import Cadence, Signal
from migprobe.api.survey import Survey
from migprobe.dcgm.fields import METRICS, metrics_for
from migprobe.dcgm.queries import DEVICE
from migprobe.measure import intervals
from migprobe.prometheus.answers import ExactNamesOnly, Rejected, Unreachable
from migprobe.prometheus.store import Store, raw
from migprobe.promql.build import equals, one_of


def survey(store: Store, url: str, now: float, fallback: Cadence) -> Survey:
    def devices_with(*names: str) -> int:
        recent = (f"last_over_time({raw(store, intervals.RECENT_S, each)})" for each in names)
        promql = f"count(count by ({DEVICE}) ({' or '.join(recent)}))"
        return sum(int(row.values[0][1]) for row in store.query(promql, now))

    def count(metrics: Sequence[str]) -> int:
        try:
            return devices_with(one_of("__name__", metrics))
        except ExactNamesOnly:
            # In one query, since counts for each name would not show which devices they share.
            return devices_with(*(equals("__name__", name) for name in metrics))

    try:
        devices = count(METRICS)
        with_activity = count(metrics_for(Signal.ENGINE, Signal.SM))
    except (Unreachable, Rejected) as error:
        return Survey(url=url, error=str(error))
    cadence = intervals.of_nodes(store, [], now, fallback) if devices else None
    return Survey(url=url, devices=devices, with_activity=with_activity, cadence=cadence)
