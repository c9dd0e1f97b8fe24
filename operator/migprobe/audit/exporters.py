"""What each node's exporter is: its version, when it started, and its fields and labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from migprobe.audit.devices import Card, Device, ask_of_cards
from migprobe.audit.fleet import KNOWN, Fleet, value_of
from migprobe.audit.targets import IMAGE, Target, Targets, own_label
from migprobe.dcgm.fields import METRICS
from migprobe.dcgm.labels import EXPORTER_CONTAINER, DeviceKey, metric_of
from migprobe.dcgm.queries import GPU
from migprobe.prometheus.answers import ExactNamesOnly
from migprobe.promql.build import matcher
from migprobe.promql.rows import Labels

DIGEST = re.compile(r"sha256:[0-9a-f]{12}")
SHORTEST_TIMEOUT_S = 1
CARDS_A_QUERY = 25
"""Each can have 200 fields."""


def version_of(container: Labels) -> str | None:
    """The image's tag, or the start of its digest if the tag is no version, such as `latest`."""
    images = [container.get(name, "") for name in ("image_spec", "image", "image_id")]
    for image in images:
        name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
        if name != "sha256" and re.search(r"\d\.\d", tag):
            return tag
    return next((found[0] for image in reversed(images) if (found := DIGEST.search(image))), None)


class Processes:
    """The exporters' versions and starts, where their own metrics or kube-state-metrics tell."""

    def __init__(self, targets: Targets) -> None:
        listed = defaultdict(list)
        for pod, row in targets.of_pods("kube_pod_container_info"):
            listed[pod].append(row.metric)
        found = {pod: _the_exporter(containers) for pod, containers in listed.items()}
        self._containers = found | targets.running
        self._pod_on = {targets.nodes.get(pod): pod for pod in targets.running}
        self._starts = targets.numbers(lambda own: f"process_start_time_seconds{own}")
        started = sorted(
            (value_of(row), pod)
            for pod, row in targets.of_pods("kube_pod_container_state_started")
            if _name(row.metric) == _name(self._containers.get(pod, {}))
        )
        self._pod_starts = {pod: time for time, pod in started}

    def _pod(self, card: Card) -> str:
        return card.target.pod or self._pod_on.get(card.node, "")

    def version(self, card: Card) -> str | None:
        return version_of(self._containers.get(self._pod(card), {}))

    def started(self, card: Card) -> float | None:
        return self._starts.get(card.target) or self._pod_starts.get(self._pod(card))


def _name(container: Labels) -> str:
    return own_label(container, "container")


def _the_exporter(containers: Sequence[Labels]) -> Labels:
    """The exporter among a pod's containers. If that has had two images, none is known."""
    likely = [
        each
        for each in containers
        if _name(each) == EXPORTER_CONTAINER
        or re.match(IMAGE, f"{_name(each)} {each.get('image')}")
    ] or containers
    return likely[0] if len({version_of(each) for each in likely}) == 1 else {}


def returns(targets: Targets, seconds: int, step: int) -> dict[Target, float]:
    """When each target last answered after a gap that may be a restart, at most a step late."""
    lag = targets.fleet.lag

    def query(own: str) -> str:
        up, before = f"up{own}", f"offset {step}s"
        failed = f"min_over_time({up}[{step}s]) == 0 or {up} {before} == 0"
        # An exporter that restarts refuses the connection. A slow one lets the scrape time out.
        refused = f"{up} == 0 unless scrape_duration_seconds{own} >= {SHORTEST_TIMEOUT_S}"
        was_refused = f"count_over_time(({refused})[{lag + step}s:{max(step // 6, 1)}s])"
        was_away = f"max_over_time({up}[{lag}s] {before}) == 0 or {up} unless {up} {before}"
        broken = f"({failed}) and {was_refused} or {was_away}"
        return f"max_over_time(timestamp({up} == 1 and ({broken}))[{seconds}s:{step}s])"

    return targets.numbers(query)


class Names(NamedTuple):
    fields: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()


def read_names(fleet: Fleet, devices: Iterable[Device]) -> Mapping[str, Names]:
    """The names of the fields and the labels on these devices' GPUs, by node."""
    devices = list(devices)
    nodes = {each.key.uuid: each.card.node for each in devices}
    fields, labels = defaultdict(set), defaultdict(set)

    def names(cards: str) -> str:
        any_field = matcher("__name__", "=~", "(DCGM|dcgm)_.+")
        return f"group by (__name__, {GPU}) ({fleet.select(any_field, cards)})"

    def of_one(metric: str) -> Iterable[tuple[str, Labels]]:
        rows = ask_of_cards(
            fleet, lambda e: f"group by ({GPU}) {fleet.present([metric], e)}", devices
        )
        return ((metric, row.metric) for row in rows)

    try:
        rows = ask_of_cards(fleet, names, devices, CARDS_A_QUERY)
        found = [(metric_of(row.metric), DeviceKey.of(row.metric).uuid) for row in rows]
    except ExactNamesOnly:
        each_name = (pair for metric in {*KNOWN, *METRICS} for pair in of_one(metric))
        found = [(metric, DeviceKey.of(card).uuid) for metric, card in each_name]
    for metric, uuid in found:
        fields[nodes[uuid]].add(metric)
    for row in ask_of_cards(fleet, lambda cards: fleet.present(fleet.anchors, cards), devices):
        labels[nodes[DeviceKey.of(row.metric).uuid]].update(row.metric.keys() - {"__name__"})
    shared = cache(Names)
    return {n: shared(frozenset(fields[n]), frozenset(labels[n])) for n in nodes.values()}
