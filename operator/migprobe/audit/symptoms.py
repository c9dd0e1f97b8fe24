"""Each device's symptom from pass to pass, so that it does not come and go."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from migprobe.api.findings import Reason
from migprobe.audit.devices import Device
from migprobe.audit.flags import Flag, worst
from migprobe.audit.inventory import Inventory
from migprobe.audit.readings import Readings
from migprobe.dcgm.labels import DeviceKey
from migprobe.trust.measurements import SCALINGS
from migprobe.trust.observation import Symptom

FITFUL = (Reason.PROFILING_STUCK, Reason.POD_LABELS_MISSING, Reason.POD_LABELS_WRONG)
"""The faults whose evidence can pause while they last."""


class Held(NamedTuple):
    symptom: Symptom
    passes: int
    """How many more have to check the device and find nothing, before the symptom clears."""


class Uncured(NamedTuple):
    """A series that was found stuck. That its evidence has passed does not show a cure."""

    since: float
    until: float
    peak: float | None


class Symptoms:
    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._held: dict[DeviceKey, Held] = {}
        self._uncured: dict[DeviceKey, Uncured] = {}

    def of(self, key: DeviceKey) -> Symptom | None:
        symptom = self._held[key].symptom if key in self._held else None
        if key in self._uncured and (symptom is None or symptom.reason in SCALINGS):
            return Symptom(Reason.PROFILING_STUCK, is_certain=False)
        return symptom

    def update(self, readings: Readings, inventory: Inventory, flags: Iterable[Flag]) -> None:
        found = {key: symptom for key, flag in worst(flags).items() if (symptom := flag.symptom)}
        passes = math.ceil(readings.fleet.brief / self._interval)
        self._held = _held_now(self._held, found, readings, passes)
        self._uncured = _uncured_now(self._uncured, found, readings, inventory)


def _held_now(
    before: Mapping[DeviceKey, Held],
    found: Mapping[DeviceKey, Symptom],
    readings: Readings,
    passes: int,
) -> dict[DeviceKey, Held]:
    held = {key: Held(each, passes if each.reason in FITFUL else 1) for key, each in found.items()}
    # A measurement answers a suspected scaling, so that must not take another symptom's place.
    replaced = {key for key, each in found.items() if each.reason not in SCALINGS}
    return held | dict(_kept(before, readings, _devices(before.keys() - replaced, readings)))


def _kept(
    before: Mapping[DeviceKey, Held], readings: Readings, devices: list[Device]
) -> Iterator[tuple[DeviceKey, Held]]:
    checked = {each.key for each in readings.throughout(devices) if each.key in readings.peak}
    for key in (each.key for each in devices):
        symptom, passes = before[key]
        if symptom.reason is Reason.PROFILING_STUCK:
            if _has_moved(key, readings):
                continue
        elif key in readings.least:
            symptom = Symptom(symptom.reason, is_certain=False)
        if passes := passes - (key in checked):
            yield key, Held(symptom, passes)


def _uncured_now(
    before: Mapping[DeviceKey, Uncured],
    found: Mapping[DeviceKey, Symptom],
    readings: Readings,
    inventory: Inventory,
) -> dict[DeviceKey, Uncured]:
    now, uncured = readings.fleet.now, {}
    for key, symptom in found.items():
        if symptom.reason is Reason.PROFILING_STUCK:
            since, until, _ = before.get(key, (now, now, None))
            lasts = math.inf if symptom.is_certain else readings.windows[-1]
            uncured[key] = Uncured(since, max(until, now + lasts), readings.peak.get(key))
    quiet = _devices(before.keys() - uncured.keys(), readings)
    moves = readings.other_fields_move(quiet)
    for key, card, *_ in quiet:
        since, until, peak = before[key]
        is_alive = (
            moves.get(key) or _has_moved(key, readings) or readings.peak.get(key, peak) != peak
        )
        if now < until and not is_alive and (inventory.started(card) or 0) < since:
            uncured[key] = before[key]
    return uncured


def _devices(keys: Container[DeviceKey], readings: Readings) -> list[Device]:
    return [each for devices in readings.cards.values() for each in devices if each.key in keys]


def _has_moved(key: DeviceKey, readings: Readings) -> bool:
    """A slice at 0 is vouched for by its siblings."""
    peak, least = readings.peak, readings.least
    keys = [each.key for each in readings.cards[key.uuid]] if peak.get(key) == 0 else [key]
    return any(peak[each] != least[each] for each in keys if each in peak)
