"""Each device's symptom from pass to pass, so that it does not come and go."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from migprobe.api.findings import Reason
from migprobe.audit.devices import Device
from migprobe.audit.flags import Flag, worst
from migprobe.audit.inventory import Inventory
from migprobe.audit.readings import Readings
from migprobe.dcgm.labels import DeviceKey
from migprobe.trust.measurements import SCALINGS
from migprobe.trust.observation import Symptom

FITFUL = (Reason.POD_LABELS_MISSING, Reason.POD_LABELS_WRONG)
"""As with a stuck series, their evidence can pause while they last."""


class Held(NamedTuple):
    symptom: Symptom
    found_at: float
    peak: float | None
    """The device's activity at that time."""
    quiet: float = 0
    """For how many seconds passes have since checked the device, and found nothing."""


class Symptoms:
    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._held: dict[DeviceKey, Held] = {}

    def of(self, key: DeviceKey) -> Symptom | None:
        return self._held[key].symptom if key in self._held else None

    def update(self, readings: Readings, inventory: Inventory, flags: Iterable[Flag]) -> None:
        found = {
            key: Held(symptom, readings.fleet.now, readings.peak.get(key))
            for key, flag in worst(flags).items()
            if (symptom := flag.symptom)
        }
        # A measurement answers a suspected scaling, so that must not take another symptom's place.
        replaced = {key for key, held in found.items() if held.symptom.reason not in SCALINGS}
        keys = self._held.keys() - replaced
        earlier = {
            e: self._held[e.key] for card in readings.cards.values() for e in card if e.key in keys
        }
        self._held = found | dict(self._kept(earlier, readings, inventory))

    def _kept(
        self, earlier: Mapping[Device, Held], readings: Readings, inventory: Inventory
    ) -> Iterator[tuple[DeviceKey, Held]]:
        checked = {each.key for each in readings.throughout(earlier) if each.key in readings.peak}
        stuck = {
            e: held for e, held in earlier.items() if held.symptom.reason is Reason.PROFILING_STUCK
        }
        uncured, brief = _without_sign_of_a_cure(stuck, readings, inventory), readings.fleet.brief
        for device, held in earlier.items():
            key, symptom = device.key, held.symptom
            quiet = held.quiet + self._interval * (key in checked)
            if device not in stuck:
                lasts = brief if symptom.reason in FITFUL else self._interval
                is_certain = symptom.is_certain and key not in readings.least
            elif _has_moved(key, readings):
                continue
            else:
                lasts = readings.windows[-1] if device in uncured else brief
                is_certain = symptom.is_certain and quiet < brief
            if quiet < lasts:
                yield key, held._replace(symptom=Symptom(symptom.reason, is_certain), quiet=quiet)


def _without_sign_of_a_cure(
    stuck: Mapping[Device, Held], readings: Readings, inventory: Inventory
) -> set[Device]:
    """That the evidence has passed does not show that the series follow a load again."""
    moves = readings.other_fields_move(stuck)
    return {
        device
        for device, held in stuck.items()
        if not moves.get(device.key)
        and readings.peak.get(device.key, held.peak) == held.peak
        and (inventory.started(device.card) or 0) < held.found_at
    }


def _has_moved(key: DeviceKey, readings: Readings) -> bool:
    """A slice at 0 is vouched for by its siblings."""
    peak, least = readings.peak, readings.least
    keys = [each.key for each in readings.cards[key.uuid]] if peak.get(key) == 0 else [key]
    return any(peak[each] != least[each] for each in keys if each in peak)
