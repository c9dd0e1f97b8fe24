"""The exporters as Prometheus and kube-state-metrics see them: targets, pods, nodes and images."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from migprobe.audit.fleet import LOOKBACK_S, Fleet, value_of
from migprobe.dcgm.labels import (
    EXPORTER_CONTAINER,
    EXPORTER_NAME,
    HOST_LABELS,
    KUBERNETES_NODE_LABELS,
    workload_of,
)
from migprobe.dcgm.queries import TARGET
from migprobe.promql.build import either, equals, matcher
from migprobe.promql.rows import Labels, Row

IMAGE = "(?i).*dcgm.?exporter.*"
TARGETS_A_QUERY = 40
"""Fewer than of other names, since a query repeats them up to eight times."""
PODS_KEPT_S = 3600
"""How long kube-state-metrics can be down before what it said of a pod is forgotten."""


class Target(NamedTuple):
    """What Prometheus scrapes."""

    job: str
    instance: str
    pod: str = ""

    @classmethod
    def of(cls, up: Labels) -> "Target":
        return cls(up.get("job", ""), up.get("instance", ""), up.get("pod", ""))


class Targets:
    """The targets that have DCGM series now, those that had them `earlier`, and any so named."""

    def __init__(self, fleet: Fleet, earlier: Iterable[Target] = ()) -> None:
        self.fleet = fleet
        rows = fleet.ask_in_parts(
            lambda *part: f"count by ({TARGET}) {fleet.present(fleet.anchors, *part)}"
        )
        counted = [(Target.of(row.metric), value_of(row)) for row in rows]
        self.series = int(sum(count for _, count in counted))
        """How many there are of one metric."""
        self._instances: dict[str, set[str]] = defaultdict(set)
        for target in (*earlier, *(target for target, _ in counted)):
            if not re.fullmatch(EXPORTER_NAME, target.job):
                self._instances[target.job].add(target.instance)

    def ask(self, query: Callable[[str], str]) -> Iterator[Row]:
        """`query` takes a selector of these targets. A job can have many others too."""
        select = self.fleet.select
        for name in ("job", "pod"):
            yield from self.fleet.ask(query(select(matcher(name, "=~", EXPORTER_NAME))))
        for job, instances in self._instances.items():
            own = equals("job", job)
            yield from self.fleet.ask_about(
                lambda some, own=own: query(select(own, some)),  # type: ignore[misc]
                "instance",
                instances,
                TARGETS_A_QUERY,
            )

    def numbers(self, query: Callable[[str], str]) -> dict[Target, float]:
        return {Target.of(row.metric): value_of(row) for row in self.ask(query)}

    @cached_property
    def _up(self) -> dict[Target, Labels]:
        rows = self.ask(lambda own: f"last_over_time(up{own}[{LOOKBACK_S}s])")
        return {Target.of(row.metric): row.metric for row in rows}

    @cached_property
    def tried(self) -> dict[Target, float]:
        """When each was last scraped, with or without success."""
        return self.numbers(lambda own: f"timestamp(up{own})")

    @property
    def failing(self) -> set[Target]:
        """Those whose last scrape failed."""
        return set(self.numbers(lambda own: f"up{own} == 0"))

    @cached_property
    def _at_address(self) -> dict[Target, list[Target]]:
        targets = defaultdict(list)
        for target in self._up:
            targets[target._replace(pod="")].append(target)
        return dict(targets)

    def source_of(self, labels: Labels) -> tuple[Target, tuple[str, str] | None]:
        """A series' target, and its `workload_of`."""
        named = Target.of(labels)
        there = self._at_address.get(address := named._replace(pod=""), [])
        by_container = not there and labels.get("container") == EXPORTER_CONTAINER
        exporters = [named.pod] if by_container else [each.pod for each in there]
        workload = workload_of(labels, None, exporters)
        if workload and workload[0] == "pod":
            return max(there, key=lambda each: self.tried.get(each, 0), default=address), workload
        return named if named.pod or not there else there[0], workload

    def node_of(self, target: Target, labels: Labels | None = None) -> str:
        """The node's name in Kubernetes if anything tells it. It may be empty."""
        labels = labels or self._up.get(target, {})
        host = next(filter(None, map(labels.get, HOST_LABELS)), "")
        by_pod = self.nodes.get(target.pod), self.nodes.get(host)
        return next(filter(None, (*map(labels.get, KUBERNETES_NODE_LABELS), *by_pod, host)), "")

    @cached_property
    def running(self) -> dict[str, Labels]:
        """The container of each pod that has the exporter's image now, oldest first."""
        images = (self.fleet.select(matcher(name, "=~", IMAGE)) for name in ("image", "image_spec"))
        rows = self.fleet.ask(either(f"timestamp(kube_pod_container_info{e})" for e in images))
        return {own_label(row.metric, "pod"): row.metric for row in sorted(rows, key=value_of)}

    def of_pods(self, metric: str) -> Iterator[tuple[str, Row]]:
        """The last values of one of kube-state-metrics' metrics, for each exporter's pod."""
        pods = {*self.running, *(target.pod for target in self._up if target.pod)}
        for name in ("pod", "exported_pod"):
            rows = self.fleet.ask_about(
                lambda some: f"last_over_time({metric}{self.fleet.select(some)}[{PODS_KEPT_S}s])",
                name,
                pods,
            )
            yield from ((own_label(row.metric, "pod"), row) for row in rows)

    @cached_property
    def nodes(self) -> dict[str, str]:
        """The node of each exporter's pod."""
        named = ((pod, own_label(row.metric, "node")) for pod, row in self.of_pods("kube_pod_info"))
        return {pod: node for pod, node in named if node}


def own_label(labels: Labels, name: str) -> str:
    """A label of kube-state-metrics, which a scrape may have renamed."""
    return labels.get(f"exported_{name}") or labels.get(name, "")
