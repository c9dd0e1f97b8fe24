"""The operator's watch: the audit's checks of single devices, again and again."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from migprobe.api.evidence import Cadence
from migprobe.api.gpu_class import UNKNOWN, WHOLE
from migprobe.api.model import DAY_S
from migprobe.api.wording import phrase
from migprobe.audit import checks
from migprobe.audit.devices import Cards, Device
from migprobe.audit.exporters import Names, read_names
from migprobe.audit.flags import Flag
from migprobe.audit.fleet import COUNT, SHORTEST_STEP_S, Fleet
from migprobe.audit.inventory import Inventory
from migprobe.audit.readings import Readings
from migprobe.audit.scale import capped
from migprobe.audit.symptoms import Symptoms
from migprobe.audit.targets import Targets
from migprobe.dcgm.cards import layout_of
from migprobe.dcgm.queries import TARGET
from migprobe.prometheus.answers import Rejected, Unreachable
from migprobe.prometheus.store import Store
from migprobe.trust.observation import Observation, SeenDevice, SeenExporter

MAX_DEVICES, FEW_DEVICES = 50_000, 50

WINDOW_STEPS, LONGEST_STEPS = 24, 120
MISSED_FOR_S = 7 * DAY_S


class _Named(NamedTuple):
    at: float
    state: object
    names: Names


class TooLittleHistory(Unreachable):
    """Prometheus is new, or back from an outage. Waiting mends that."""


class Watch:
    """What it keeps between passes saves queries and bridges gaps. A new one reads it again."""

    def __init__(self, store: Store, cadence: Cadence, interval: float = 60) -> None:
        self._store = store
        seconds = max(cadence.collect_seconds, cadence.scrape_seconds, SHORTEST_STEP_S)
        # The brief window is ten steps, and nothing may fall between two passes.
        self._step = math.ceil(max(seconds, interval / 10))
        self._longest = LONGEST_STEPS * self._step
        self._inventory: Inventory | None = None
        self._metrics: Sequence[str] = ()
        self._names: dict[str, _Named] = {}
        self._symptoms = Symptoms(interval)

    def observe(self, now: float) -> Observation:
        """Raises Unreachable or Rejected unless Prometheus has a whole and current picture."""
        if self._inventory and self._inventory.time // self._longest != now // self._longest:
            self._metrics = ()
        fleet = Fleet(self._store, now, WINDOW_STEPS * self._step, self._step, self._metrics)
        targets = Targets(fleet, self._inventory.targets if self._inventory else ())
        if (
            targets.series > MAX_DEVICES
            and (count := fleet.count(fleet.present(fleet.anchors))) > MAX_DEVICES
        ):
            raise Rejected(phrase("watch_too_many", devices=count, most=MAX_DEVICES))
        if self._inventory is None:
            ages = (MISSED_FOR_S, DAY_S, self._longest, 3 * fleet.recent, fleet.recent, fleet.brief)
            self._inventory = Inventory.rebuilt(fleet, ages)
            targets = Targets(fleet, self._inventory.targets if self._inventory else ())
        inventory = Inventory(targets, self._inventory)
        readings = Readings(targets, inventory.cards, self._longest)
        _check_current(readings, now)
        inventory.cards = readings.cards = _still_expected(readings, self._longest)
        self._inventory, self._metrics = inventory, fleet.known
        _check_complete(readings, now)
        flags = [*checks.flags_of(readings), *capped(readings, (fleet.brief, fleet.recent))]
        exporters = dict(self._exporters(readings, inventory, flags))
        self._symptoms.update(readings, inventory, flags)
        return Observation(now, list(_devices(readings, self._symptoms)), exporters)

    def _exporters(
        self, readings: Readings, inventory: Inventory, flags: list[Flag]
    ) -> Iterator[tuple[str, SeenExporter]]:
        nodes: dict[str, list[Device]] = defaultdict(list)
        for devices in readings.cards.values():
            nodes[devices[0].card.node] += devices
        self._refresh_names(readings, inventory, nodes)
        symptoms = {e.node: e.symptom for e in flags if e.node and e.reason in checks.OF_EXPORTERS}
        for node in symptoms.keys() - nodes.keys():
            yield node, SeenExporter(symptom=symptoms[node])
        for node, there in nodes.items():
            card = max(there, key=lambda each: each.seen).card
            version, started = inventory.processes.version(card), inventory.started(card)
            names = self._names[node].names if node in self._names else Names()
            yield (
                node,
                SeenExporter(version, card.driver or None, started, *names, symptoms.get(node)),
            )

    def _refresh_names(
        self, readings: Readings, inventory: Inventory, nodes: Mapping[str, list[Device]]
    ) -> None:
        """Reads them from one whole GPU and one with slices, when they may have changed."""
        fleet, states = readings.fleet, {}
        due: list[Device] = []
        self._names = {node: each for node, each in self._names.items() if node in nodes}
        for node, there in nodes.items():
            present = sorted((e for e in there if e.missed is None), key=lambda e: bool(e.pods))
            if not (samples := {bool(each.key.instance): each for each in present}):
                continue
            started = inventory.started(present[0].card)
            # Profiling fields come some steps after a start.
            is_new = fleet.now - (started or 0) < fleet.lag
            roles = {readings.roles.get(each.key.uuid) for each in samples.values()}
            state = started, is_new, roles, set(samples), bool(present[-1].pods)
            last = self._names.get(node)
            if not last or last.state != state or fleet.now - last.at > self._longest:
                states[node] = state
                due += samples.values()
        for node, names in read_names(fleet, due).items():
            self._names[node] = _Named(fleet.now, states[node], names)


def _check_current(readings: Readings, now: float) -> None:
    fleet, scraped = readings.fleet, readings.scraped
    if not readings.devices and not (scraped and not any(scraped.values())):
        raise Unreachable(phrase("watch_empty"))
    if now - fleet.now > fleet.brief / 2:
        raise Unreachable(phrase("watch_behind", seconds=now - fleet.now))


def _check_complete(readings: Readings, now: float) -> None:
    """Raises if the store, and not the fleet, may be why series are missing."""
    fleet = readings.fleet
    missed = [e for devices in readings.cards.values() for e in devices if e.missed is not None]
    reporting = {each.card.node for each in readings.devices}
    # After a while, nodes that have no target are taken to have been removed.
    lost = {
        e.card.node
        for e in missed
        if now - (e.missed or now) < fleet.recent or readings.scraped.get(e.card.node)
    } - reporting
    down = readings.targets.failing if lost else set()
    silent = lost - {each.card.node for each in missed if each.card.target in down}
    if len(silent) > len(reporting | lost) / 2:
        raise Unreachable(phrase("watch_partial", silent=len(silent), nodes=len(reporting | lost)))
    # Right after an outage, no check has enough samples to find anything.
    ages = (fleet.lag, fleet.brief - fleet.lag, fleet.brief)
    if not all(_took_samples(readings, age) for age in ages):
        raise TooLittleHistory(phrase("watch_gap"))


def _took_samples(readings: Readings, ago: int) -> bool:
    fleet = readings.fleet
    window = f"[{fleet.lag}s] offset {ago}s"
    if any(readings.targets.ask(lambda own: f"count(count_over_time(up{own}{window}))")):
        return True
    # A few GPUs nearly always settle it, at no cost.
    if readings.read(COUNT, fleet.anchors, readings.devices[:FEW_DEVICES], fleet.lag, ago):
        return True
    counts = fleet.over_time(COUNT, fleet.anchors, by=TARGET, seconds=fleet.lag, ago=ago)
    return bool(fleet.ask(f"count({counts})"))


def _still_expected(readings: Readings, longest: int) -> Cards:
    """Without the devices that went long ago, or a while ago with their node's target."""
    there = {*readings.scraped, *(each.card.node for each in readings.devices)}

    def is_expected(device: Device) -> bool:
        limit = MISSED_FOR_S if device.card.node in there else longest
        return device.missed is None or readings.fleet.now - device.missed < limit

    kept = {uuid: tuple(filter(is_expected, devices)) for uuid, devices in readings.cards.items()}
    return {uuid: devices for uuid, devices in kept.items() if devices}


def _devices(readings: Readings, symptoms: Symptoms) -> Iterator[SeenDevice]:
    for devices in readings.cards.values():
        layout = (
            _layout(tuple(each.profile for each in devices)) if devices[0].key.instance else WHOLE
        )
        for key, card, profile, pods, _, _, missed in devices:
            yield SeenDevice(
                key,
                card.uuid,
                card.node,
                card.model or UNKNOWN,
                (profile or UNKNOWN) if key.instance else WHOLE,
                layout,
                pods[0] if pods and missed is None else None,
                readings.peak.get(key),
                symptoms.of(key),
            )


@cache
def _layout(profiles: tuple[str, ...]) -> str:
    return layout_of(profiles) or UNKNOWN
