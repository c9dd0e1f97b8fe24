"""A world's exporter and Prometheus, which answers the operator's queries and simple panels."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import fmean

from benchmarks.judge.device import ELSEWHERE, ORIGIN, PIPES, UUID, Gpu
from benchmarks.judge.timer import Timer
from migprobe.prometheus.answers import Unreachable
from migprobe.promql.rows import Row

NODE, POD = "gpu-7", ("migprobe", "probe-1a2b3")
NAMES = {
    "engine": ("PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO"),
    "sm": ("PROF_SM_ACTIVE", "PROF_SM_UTIL_RATIO"),
    "tensor": ("PROF_PIPE_TENSOR_ACTIVE", "PROF_TENSOR_UTIL_RATIO"),
    "fp32": ("PROF_PIPE_FP32_ACTIVE", "PROF_FP32_UTIL_RATIO"),
    "dram": ("PROF_DRAM_ACTIVE", "PROF_DRAM_UTIL_RATIO"),
    "util": ("DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO"),
    "power": ("DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS"),
    "temperature": ("DEV_GPU_TEMP", "DEV_GPU_TEMP_CELSIUS"),
}
PROFILING = ("engine", "sm", "pipe")
NAMESPACE_LABELS = {"exported_pod": "exported_namespace", "pod_name": "pod_namespace"}
SELECTOR = re.compile(r"\{([^}]*)\}\[(\d+)s\]")
MATCHER = re.compile(r'(\w+)(=~|!=|=)("(?:[^"\\]|\\.)*")')
PANEL = re.compile(
    r"(?P<how>max|avg)\((?P<name>[\w:]+){(?P<matchers>[^}]*)}\)(?: \* (?P<scale>.+))?"
)
RULE = "team:gpu_activity:ratio"
POD_STARTS_S, POD_ENDS_S, BLOCK = 2.5, 1, 8
Labels = dict[str, str]
Point = tuple[float, float]
Pod = tuple[str, str] | None


class Stack:
    """Set `now`, the true time, before a query: it holds only what was scraped by then."""

    matchers: dict[str, str] = {}

    def __init__(self, gpu: Gpu) -> None:
        self.now, self._gpu, self._world = 0.0, gpu, gpu.world
        world = gpu.world
        self._skew, self._delay = world.skew + world.clocks.store, 0.0
        if "TelemetryLate" in world.faults:
            # More than any exporter with such intervals could account for.
            slowest = max(world.collect, world.scrape)
            self._delay = (3 * slowest + world.scrape + 12) * (1 + 0.3 * world.severity)
        self._timers = {field: Timer(gpu, field) for field in (*world.fields, "engine")}
        self._series = list(self._all_series())
        self._value = cache(self._value_at)
        self._holder = cache(self._holder_at)
        self._block = cache(self._block_at)
        self._matching = cache(self._matching_series)

    def clock_offset(self) -> float | None:
        clocks = self._world.clocks
        return clocks.store - clocks.operator if clocks.store_tells else None

    def query(self, promql: str, time: float) -> list[Row]:
        if "PrometheusUnreachable" in self._world.faults:
            raise Unreachable("HTTP 503")
        if panel := PANEL.fullmatch(promql):
            return self._panel(time - ORIGIN, **panel.groupdict())
        if promql.startswith(f"max(timestamp({RULE}"):
            return [Row(metric={}, values=[(time, ORIGIN + self._evaluated(time - ORIGIN))])]
        rows: list[Row] = []
        for matchers, seconds in SELECTOR.findall(promql):
            span = time - ORIGIN - int(seconds), time - ORIGIN
            for labels, index, field, replica in self._matching(matchers):
                if promql.startswith("{"):
                    rows += self._rows(labels, index, field, replica, *span)
                elif span[0] - self._skew < self.now - ORIGIN:
                    # The values of last_over_time do not matter to the operator.
                    rows.append(Row.model_construct(metric=labels, values=[(time, 0)]))
        return rows[:1] if promql.startswith("topk(1,") else rows

    def _matching_series(self, matchers: str) -> list[tuple[Labels, int | None, str, int]]:
        tests = MATCHER.findall(matchers)
        return [e for e in self._series if all(matches(e[0], *each) for each in tests)]

    def _panel(self, time: float, how: str, name: str, matchers: str, scale: str) -> list[Row]:
        world, gain = self._world, float(scale or 1)
        if name == RULE:
            name, time = self.metric(world.fields[0]), self._evaluated(time)
            gain *= 0.5 + 0.25 * world.severity if world.query == "low rule" else 1
        values, tests = [], MATCHER.findall(matchers)
        for labels, index, field, replica in self._matching(f'__name__="{name}"'):
            rows = self._rows(labels, index, field, replica, time - 3 * world.scrape, time)
            newest = max(rows, key=lambda row: row.values[-1], default=None)
            if newest and all(matches(newest.metric, *each) for each in tests):
                values.append(newest.values[-1][1])
        if not values:
            return []
        value = gain * (max(values) if how == "max" else fmean(values))
        return [Row.model_construct(metric={}, values=[(time, value)])]

    def _evaluated(self, time: float) -> float:
        """When the rule last ran. Most run as often as the scrapes."""
        interval = 60 if self._gpu.chance("slow rule") < 0.1 else self._world.scrape
        return time - (time + self._gpu.chance("rule") * interval) % interval

    def metric(self, field: str) -> str:
        world = self._world
        name = f"DCGM_FI_{NAMES[PIPES[world.load] if field == 'pipe' else field][world.new_names]}"
        return name.lower() if world.lower_case else name

    def _all_series(self) -> Iterator[tuple[Labels, int | None, str, int]]:
        world, faults = self._world, self._world.faults
        no_profiling = {"ProfilingMetricsMissing", "ProfilingRestricted"} & set(faults)
        devices: list[int | None] = [*range(len(world.layout) or 1), *[None] * world.parent_series]
        devices += [ELSEWHERE] * (None in dict(world.burners))
        for replica in range(2 if "DuplicateSeries" in faults else 1):
            for index in devices:
                if "SeriesMissing" in faults and (index == world.own or world.variant % 2):
                    continue
                for field in world.fields:
                    absent = (
                        no_profiling if field in PROFILING else field == "util" and world.layout
                    )
                    if not absent:
                        yield self._labels(index, field, replica), index, field, replica

    def _labels(self, index: int | None, field: str, replica: int) -> Labels:
        world = self._world
        labels = {"__name__": self.metric(field), "UUID": UUID, "gpu": "0", "job": "dcgm-exporter"}
        labels["instance"] = "10.0.0.7:9400"
        node = NODE
        if index == ELSEWHERE:
            labels |= {"UUID": UUID[:-1] + "e", "instance": "10.0.0.8:9400"}
            index, node = world.own, "gpu-8"
        if world.layout and index is not None:
            size = world.layout[index]
            labels |= {"GPU_I_ID": str(index), "GPU_I_PROFILE": f"{size}g.{10 * size - 1}gb"}
        if world.node_label:
            labels[world.node_label] = node
        if world.pod_label != "pod":
            labels |= {"pod": "nvidia-dcgm-exporter-x7k2p", "namespace": "gpu-operator"}
        if "DuplicateSeries" in world.faults:
            labels["prometheus_replica"] = f"prometheus-{replica}"
        if world.lower_case:
            return {name.lower(): value.lower() for name, value in labels.items()}
        return labels

    def _rows(
        self, labels: Labels, index: int | None, field: str, replica: int, start: float, end: float
    ) -> Iterator[Row]:
        scrape, first = self._world.scrape, start - self._skew
        last = min(end - self._skew, self.now - ORIGIN)
        by_pod: dict[Pod, list[Point]] = defaultdict(list)
        for block in range(int(first // (BLOCK * scrape)), int(last // (BLOCK * scrape)) + 1):
            for time, pod, point in self._block(index, field, replica, block):
                if first < time <= last:
                    by_pod[pod].append(point)
        name = self._world.pod_label
        for pod, values in by_pod.items():
            workload = (
                {NAMESPACE_LABELS.get(name, "namespace"): pod[0], name: pod[1]} if pod else {}
            )
            yield Row.model_construct(metric=labels | workload, values=values)

    def _block_at(
        self, index: int | None, field: str, replica: int, block: int
    ) -> list[tuple[float, Pod, Point]]:
        """The samples of some scrapes in a row, each with its true time."""
        world, chance = self._world, self._gpu.chance
        numbers, phase = range(block * BLOCK, (block + 1) * BLOCK), chance("scrape", replica)
        kept = (n for n in numbers if not world.drop or chance("drop", replica, n) >= world.drop)
        times = ((number + phase) * world.scrape for number in kept)
        return [(time, *self._sample_at(index, field, time)) for time in times]

    def _sample_at(self, index: int | None, field: str, time: float) -> tuple[Pod, Point]:
        world, shown = self._world, time - self._delay
        if world.page_delay:
            # Exporter 3.x renders values and labels on a timer of its own.
            shown -= (shown - self._timers["engine"].phase - world.page_delay) % world.collect
        # Every other late exporter serves old values under fresh labels.
        labelled_at = time if self._delay and world.variant % 2 else shown
        value = self._value(index, field, self._timers[field].latest(shown))
        return self._holder(index, labelled_at), (round(ORIGIN + time + self._skew, 3), value)

    def _value_at(self, index: int | None, field: str, tick: int) -> float:
        gpu, world = self._gpu, self._world
        if field in ("power", "temperature"):
            return round(60 + gpu.chance(field, tick), 3 if field == "power" else 0)
        if world.blanks and gpu.chance("blank", tick) < world.blanks:
            return math.nan if world.variant % 2 else 140737488355328.0
        value = gpu.measured(index, field, *self._timers[field].window(tick))
        if field == "util":
            return round(100 * value) / (100 if world.new_names else 1)
        return round(value, 6)

    def _holder_at(self, index: int | None, time: float) -> Pod:
        gpu, faults = self._gpu, self._world.faults
        if index is None or "PodLabelsMissing" in faults:
            return None
        load = gpu.loads.get(index)
        if load and load.start - POD_STARTS_S < time < load.end + POD_ENDS_S:
            if index != self._world.own:
                return POD[0], f"probe-{index}"
            return ("team-a", "long-gone") if "PodLabelsWrong" in faults else POD
        tenants = gpu.tenants(index)
        held = (each for each in tenants if each.start - POD_ENDS_S < time < each.end + 0.5)
        return next((("team-a", f"job-{index}-{each.start > 0}".lower()) for each in held), None)


@cache
def _test(operator: str, literal: str) -> re.Pattern[str]:
    text = json.loads(literal)
    return re.compile(text if operator == "=~" else re.escape(text))


def matches(labels: Labels, name: str, operator: str, literal: str) -> bool:
    return bool(_test(operator, literal).fullmatch(labels.get(name, ""))) != (operator == "!=")
