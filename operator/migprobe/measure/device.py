"""Finds a device's series by parent UUID and GPU instance id, never by profile name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from migprobe.api.evidence import Signal, Telemetry
from migprobe.dcgm.evidence import Request, telemetry_of
from migprobe.dcgm.fields import METRICS, signal_of
from migprobe.dcgm.intervals import cadence_of
from migprobe.dcgm.labels import (
    EXPORTER_CONTAINER,
    POD_LABELS,
    TARGET_LABELS,
    UUID_LABELS,
    DeviceKey,
    metric_of,
    node_label,
    spelled,
)
from migprobe.measure import intervals
from migprobe.prometheus.answers import ExactNamesOnly, Rejected, Unreachable
from migprobe.prometheus.store import Query, Store, name_by_name, raw
from migprobe.promql.build import equals, matcher, one_of
from migprobe.promql.rows import Labels, Row

__all__ = ["Found", "Request", "of_rows", "read"]

DECIDING = (Signal.ENGINE, Signal.SM, Signal.GPU_UTIL)
DCGM = matcher("__name__", "=~", "DCGM_.+|dcgm_.+")


@dataclass(frozen=True)
class Found:
    telemetry: Telemetry
    labels: Labels = field(default_factory=dict)
    """The labels of one of the device's series."""
    metrics: frozenset[str] = frozenset()
    exporters: frozenset[str] = frozenset()
    by_name: bool = False
    """The store could not list the device's metrics, so only the known ones were asked for."""

    def lacks(self, metric: str) -> bool:
        if self.by_name:
            return metric.upper() in set(METRICS) - self.metrics
        return metric not in self.metrics


def read(store: Store, request: Request) -> Found:
    queries: list[str] = []
    by_name = False
    time, span = round(request.end, 3), request.end - request.start

    def ask(metrics: Sequence[str], query: Query, names: str) -> list[Row]:
        nonlocal by_name
        queries.append(query(names))
        try:
            return store.query(queries[-1], time)
        except ExactNamesOnly:
            # The first stands for them all, which would not fit into a run's status.
            by_name, queries[-1] = True, query(equals("__name__", metrics[0]))
            return name_by_name(store, metrics, query, time)

    def series_of_the_gpu(names: str) -> str:
        gpus = (one_of(name, [request.device.uuid]) for name in UUID_LABELS)
        return " or ".join(f"last_over_time({raw(store, span, names, gpu)})" for gpu in gpus)

    def activity_of(own: Sequence[Labels]) -> Iterator[Row]:
        """The fields that the load moves on this GPU, then the first on the node's others."""
        wanted, uuid = _moved_by_the_load(request, own), spelled(own[0], "UUID")
        gpu = equals(uuid, own[0][uuid])
        yield from ask(
            wanted, lambda names: raw(store, span, names, gpu), one_of("__name__", wanted)
        )
        if own[0].get(node := node_label(own[0])):
            others = equals(node, own[0][node]), matcher(uuid, "!=", own[0][uuid])
            queries.append(raw(store, span, equals("__name__", wanted[0]), *others))
            yield from store.query(queries[-1], time)

    try:
        listed = ask(METRICS, series_of_the_gpu, DCGM)
        own = [row.metric for row in request.own(listed)]
        activity = list(activity_of(own)) if own else []
        cadence = intervals.of_device(store, own[0], time, request.fallback) if own else None
        exporters = _scraped_pods(store, own, span, time)
    except (Unreachable, Rejected) as error:
        return Found(Telemetry(queries=queries, time=time, error=str(error)))
    request = replace(request, exporters=exporters)
    telemetry = telemetry_of(request, listed, activity, cadence).model_copy(
        update={"queries": queries}
    )
    metrics = frozenset(map(metric_of, own))
    return Found(telemetry, own[0] if own else {}, metrics, exporters, by_name)


def of_rows(rows: Sequence[Row], request: Request) -> Telemetry:
    """The evidence in all series of an exporter that was scraped directly."""
    of_the_gpu = [row for row in rows if DeviceKey.of(row.metric).uuid == request.key.uuid]
    own = request.own(of_the_gpu)
    wanted = _moved_by_the_load(request, [row.metric for row in own]) if own else []
    activity = [row for row in rows if metric_of(row.metric) in wanted]
    cadence = cadence_of(own, request.fallback)
    return telemetry_of(request, of_the_gpu, activity, cadence)


def _scraped_pods(store: Store, own: Sequence[Labels], span: float, time: float) -> frozenset[str]:
    """The exporter's pod under any name: `up` has the scrape's labels, and never a tenant's."""
    if not own:
        return frozenset()
    target = (one_of(name, {e.get(name, "") for e in own}) for name in TARGET_LABELS)
    rows = store.query(
        f"last_over_time({raw(store, span, equals('__name__', 'up'), *target)})", time
    )
    if not rows:
        # Remote write may drop `up`. NVIDIA's chart gives its container this name in any release.
        return frozenset(
            each.get("pod", "") for each in own if each.get("container") == EXPORTER_CONTAINER
        )
    return frozenset(r.metric[n] for r in rows for n in POD_LABELS if n in r.metric)


def _moved_by_the_load(request: Request, own: Sequence[Labels]) -> list[str]:
    names = {signal_of(name): name for name in map(metric_of, own)}
    signals = (signal for signal in Signal if signal in (*DECIDING, request.report.pipe))
    # With no activity field, any other still has the pod labels.
    return [names[signal] for signal in signals if signal in names] or [metric_of(own[0])]
