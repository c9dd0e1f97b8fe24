"""A fleet's recent history: which metrics it has, and selectors and counts over them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

from migprobe.api.evidence import Signal
from migprobe.api.findings import Subject, Subjects
from migprobe.api.wording import LISTED
from migprobe.dcgm import fields
from migprobe.dcgm.cards import size_of
from migprobe.dcgm.correction import factor_query
from migprobe.dcgm.fields import Role, field_of
from migprobe.dcgm.labels import (
    EXPORTER_CONTAINER,
    NODE_LABELS,
    POD_LABELS,
    DeviceKey,
    label,
    metric_of,
)
from migprobe.dcgm.queries import (
    DEVICE,
    EXPORTER,
    GPU,
    NAMED_DEVICE,
    PROFILE,
    SLICE,
    TARGET,
    WHOLE,
    known_scales,
    sizes,
    workload_matchers,
)
from migprobe.dcgm.units import LOWEST_BLANK, NEW_UNIT_METRICS, known_scale
from migprobe.prometheus.store import Store, across
from migprobe.promql.build import either, equals, one_of, selector
from migprobe.promql.rows import Labels, Row

KNOWN = (
    *fields.metrics_for(Signal.ENGINE, Signal.SM, Signal.GPU_UTIL),
    *fields.POWER_METRICS,
    *fields.EVENT_METRICS,
    *fields.MEMORY_METRICS,
)
PEAK, LEAST, MEAN = "max_over_time({})", "min_over_time({})", "avg_over_time({})"
PLATEAU, CHANGES = "quantile_over_time(0.9, {})", "changes({})"
RECENT_S, STRIDE_S, LOOKBACK_S = 900, 300, 300


@dataclass(frozen=True)
class Fleet:
    store: Store
    now: float
    seconds: int

    @property
    def recent(self) -> int:
        """The last seconds of the window. Over all of it, earlier health would hide a fault."""
        return min(self.seconds, RECENT_S)

    @property
    def windows(self) -> list[int]:
        return sorted({self.recent, self.seconds})

    def ever(self, promql: str) -> str:
        """The results of a question about `recent` seconds, asked all along the window."""
        earlier = self.seconds - self.recent
        before = [f"max_over_time(({promql})[{earlier}s:{STRIDE_S}s])"] if earlier else []
        return either([f"({promql})", *before])

    def ask(self, promql: str) -> list[Row]:
        return self.store.query(promql, self.now)

    def count(self, promql: str, by: str = DEVICE) -> int:
        return sum(int(value_of(row)) for row in self.ask(f"count(group by ({by}) ({promql}))"))

    def subjects(self, promql: str, by: str = DEVICE, if_any: str = "") -> Subjects | None:
        """A query's highest results. `if_any` is a cheaper query that usually rules them out."""
        if if_any and not self.ask(f"count({if_any})"):
            return None
        rows = self.ask(f"topk({LISTED + 1}, {promql})")
        total = self.count(promql, by) if len(rows) > LISTED else len(rows)
        ranked = sorted(map(subject_of, rows), key=lambda each: (-each.value, each.name))
        return Subjects(first=tuple(ranked[:LISTED]), total=total) if rows else None

    def select(self, *matchers: str) -> str:
        scope = (equals(name, value) for name, value in self.store.matchers.items())
        return selector(*matchers, *scope)

    @cached_property
    def known(self) -> list[str]:
        """The KNOWN metrics that the fleet has now."""
        rows = across(
            self.store, KNOWN, lambda names: f"max by (__name__) ({self.select(names)})", self.now
        )
        return sorted(metric_of(row.metric) for row in rows)

    def _scale_of_each_exporter(self, metric: str) -> str:
        beside = [name.lower() if metric.islower() else name for name in NEW_UNIT_METRICS]
        return known_scales(metric + self.select(WHOLE), self.seconds, self.present(beside))

    @cached_property
    def _scales(self) -> dict[str, set[float]]:
        """Each metric's values at full load, among the exporters. 0 is one that cannot be told."""
        found = {name: {known_scale(name, ()) or 0} for name in self.known}
        for metric in (name for name in self.known if found[name] == {0}):
            used = (
                f"0 < max_over_time({metric}{self.select(WHOLE)}[{self.seconds}s]) < {LOWEST_BLANK}"
            )
            each = f"{self._scale_of_each_exporter(metric)} or 0 * group by ({EXPORTER}) ({used})"
            found[metric] = {value_of(r) for f in ("min", "max") for r in self.ask(f"{f}({each})")}
        return found

    @property
    def has_an_unknown_unit(self) -> bool:
        return any(0 in scales for scales in self._scales.values())

    def _as_ratio(self, metric: str, series: str) -> str:
        scales = self._scales[metric] or {1}
        if len(scales) > 1 or 0 in scales:
            each = self._scale_of_each_exporter(metric)
            return f"({series} / on ({EXPORTER}) group_left () {each} or {series} == 0)"
        (scale,) = scales
        return series if scale == 1 else f"{series} / {scale:g}"

    def metrics(self, *roles: Role) -> list[str]:
        return [name for name in self.known if field_of(name).role in roles]

    def present(
        self, metrics: Sequence[str], *matchers: str, ago: int = 0, held_in: str = ""
    ) -> str:
        """The current series, by exact names, which every store takes. Of alike ones, one stays."""
        offset = f" offset {ago}s" * bool(ago)

        def series(*more: str) -> str:
            return either(f"{metric}{self.select(*matchers, *more)}{offset}" for metric in metrics)

        return self._held(series, held_in)

    def slices(self, metrics: Sequence[str]) -> str:
        return either(self.present(metrics, matcher) for matcher in SLICE)

    def over_time(
        self,
        function: str,
        metrics: Sequence[str],
        *matchers: str,
        by: str = NAMED_DEVICE,
        seconds: int = 0,
        held_in: str = "",
    ) -> str:
        """The highest result of `function`, such as PEAK, among these metrics."""

        def result(metric: str, *more: str) -> str:
            # Under MIG, some exporters give GPU_UTIL as a constant 0.
            only = [WHOLE] if field_of(metric).role is Role.UTIL else []
            series = f"{metric}{self.select(*matchers, *more, *only)}[{seconds or self.seconds}s]"
            return f"({function.format(series)} < {LOWEST_BLANK})"

        parts = []
        for number, metric in enumerate(metrics):
            part = self._as_ratio(metric, self._held(partial(result, metric), held_in))
            # Without a label of its own, `or` would keep only the first metric's series.
            parts.append(f'label_replace({part}, "field", "{number}", "", "")' if number else part)
        return f"max by ({by}) {either(parts)}"

    @cached_property
    def activity(self) -> list[str]:
        """Engine activity, or SM activity in a fleet that has none."""
        return self.metrics(Role.ENGINE) or self.metrics(Role.SM)

    @property
    def levels(self) -> list[str]:
        """The metrics that say how busy a device is."""
        return self.activity + self.metrics(Role.UTIL)

    @property
    def power(self) -> list[str]:
        return [name for name in self.known if name.upper() in fields.POWER_METRICS]

    @property
    def basic(self) -> list[str]:
        """A few metrics that need no profiling. Each costs a pass over the fleet."""
        return self.metrics(Role.UTIL) + (
            self.metrics(Role.OTHER) or self.metrics(Role.MEMORY_USED)
        )

    @cached_property
    def slice_sizes(self) -> list[int]:
        rows = self.ask(f"group by ({PROFILE}) ({self.present(self.activity)})")
        return sorted({size for r in rows if (size := size_of(label(r.metric, "GPU_I_PROFILE")))})

    @property
    def size_factor(self) -> str | None:
        """Each slice's size over its smallest sibling's, if the fleet has several sizes."""
        each = sizes(lambda matcher: self.present(self.activity, matcher), self.slice_sizes)
        return factor_query(each) if len(self.slice_sizes) > 1 else None

    @cached_property
    def counts(self) -> tuple[int, int]:
        anchors = self.activity + self.basic
        return self.count(self.present(anchors), GPU), self.count(self.slices(anchors))

    @cached_property
    def _up(self) -> str:
        """The exporters' `up` series. Over the window, since one may have been replaced."""
        rows = self.ask(f"group by (job) ({self.present(self.levels + self.basic)})")
        jobs = one_of("job", sorted({row.metric.get("job", "") for row in rows}))
        return f"last_over_time(up{self.select(jobs)}[{self.seconds + LOOKBACK_S}s])"

    def _held(self, series: Callable[..., str], pod_label: str) -> str:
        """The series on which that label names a workload. `series` takes further matchers."""
        if not pod_label:
            return series()
        held = (
            f"{series(*workload_matchers(pod_label))} unless on ({TARGET}, {pod_label}) {self._up}"
        )
        if pod_label == "pod":
            by_container = series(equals("container", EXPORTER_CONTAINER))
            held += f" unless ({by_container} unless on ({TARGET}) {self._up})"
        return f"({held})"

    @cached_property
    def pod_label(self) -> str | None:
        """The label that names workloads. Where the scrape adds its own `pod`, it is another."""
        metrics = self.levels
        held = (name for name in POD_LABELS if self.count(self.present(metrics, held_in=name)))
        # A fleet can be idle now, and have been busy a moment ago.
        earlier = (
            name for name in POD_LABELS if self.count(self.over_time(PEAK, metrics, held_in=name))
        )
        return next(chain(held, earlier), None)


def value_of(row: Row) -> float:
    return row.values[-1][1] if row.values else math.nan


def subject_of(row: Row) -> Subject:
    """The row's device, pod or node. The detail is the profile of a slice."""
    uuid, instance = DeviceKey.of(row.metric)
    return Subject(
        name=_name_of(row.metric),
        uuid=uuid or None,
        instance=instance or None,
        value=value_of(row),
        detail=label(row.metric, "GPU_I_PROFILE"),
    )


def _name_of(labels: Labels) -> str:
    node = next(filter(None, map(labels.get, NODE_LABELS)), "")
    gpu = f"GPU {labels['gpu']}" if node and "gpu" in labels else label(labels, "UUID")
    instance, profile = label(labels, "GPU_I_ID"), label(labels, "GPU_I_PROFILE")
    pods = (
        f"{labels.get(ns, '')}/{labels[pod]}" for pod, ns in POD_LABELS.items() if pod in labels
    )
    parts = (node, gpu, instance and f"slice {instance}", profile and f"({profile})", *pods)
    return " ".join(filter(None, parts)) or "series without a node's name"
