"""Finds activity above full scale, and slices that stay at the cap of DCGM's defect."""

import math
from collections.abc import Iterator, Sequence

from migprobe.api.findings import Reason
from migprobe.audit.devices import Device
from migprobe.audit.flags import CANNOT_TELL, IN_DOUBT, USABLE, WRONG, Flag
from migprobe.audit.fleet import PEAK, PLATEAU, value_of
from migprobe.audit.readings import NO_VALUE, Readings
from migprobe.dcgm.correction import factors
from migprobe.dcgm.fields import LEVELS
from migprobe.dcgm.labels import DeviceKey
from migprobe.dcgm.queries import DEVICE
from migprobe.dcgm.thresholds import CAP_HIGH, CAP_LOW, OVERSHOOT

CHANCE_BANDS = 7
"""So many bands above the cap show how often a steady load lands in one band by chance."""


def out_of_range(readings: Readings, *matchers: str) -> Iterator[Flag]:
    fleet = readings.fleet
    rows = fleet.ask_in_parts(
        lambda *part: (
            f"{fleet.over_time(PEAK, fleet.metrics(*LEVELS), *matchers, *part, by=DEVICE)} > 1"
        )
    )
    above = {DeviceKey.of(row.metric): value_of(row) for row in rows}
    for each in readings.devices:
        # A blank hides its series' peak for as long as it is in the window.
        least = readings.least.get(each.key, 0)
        peak = max(above.get(each.key, 0), readings.peak.get(each.key, least))
        if peak > OVERSHOOT or least < 0:
            # A GPU's slices share its counters, and one that rests cannot show the fault.
            siblings = readings.cards[each.key.uuid]
            yield Flag(Reason.VALUE_OUT_OF_RANGE, CANNOT_TELL, IN_DOUBT, siblings)
        if peak > OVERSHOOT:
            yield Flag(Reason.VALUE_OUT_OF_RANGE, "above_full", WRONG, [each], peak)
        elif least < 0:
            yield Flag(Reason.VALUE_OUT_OF_RANGE, "below_zero", WRONG, [each], least)
        elif peak > 1:
            yield Flag(Reason.VALUE_OUT_OF_RANGE, "slightly_above_full", USABLE, [each], peak)


def capped(readings: Readings, windows: Sequence[int]) -> Iterator[Flag]:
    """The slices at their cap in one of the windows, which are in rising order."""
    larger, peak = _larger(readings), readings.peak
    suspects = list(larger)
    found: dict[Device, float] = {}
    for seconds in (0, *windows):
        if seconds > readings.fleet.brief:
            peak = readings.activity(PEAK, suspects, seconds)
        # One slice above its cap clears the whole GPU.
        cleared = {
            e.key.uuid for e in suspects if CAP_HIGH < peak.get(e.key, 0) * larger[e] < NO_VALUE
        }
        suspects = [each for each in suspects if each.key.uuid not in cleared]
        near = [
            e for e in suspects if seconds and CAP_LOW <= peak.get(e.key, 0) * larger[e] <= CAP_HIGH
        ]
        plateau = readings.activity(PLATEAU, near, seconds)
        found |= {e: plateau[e.key] for e in near if plateau.get(e.key, 0) * larger[e] >= CAP_LOW}
    for each, value in found.items():
        devices = [each, *(e for e in readings.cards[each.key.uuid] if e in larger)]
        yield Flag(Reason.SCALED_TO_SMALLEST_SLICE, "at_cap", IN_DOUBT, devices, value)


def beyond_chance(readings: Readings, flags: list[Flag]) -> list[Flag]:
    """The flags of `capped`, if there are more than steady loads would explain."""
    larger = _larger(readings) if flags else {}
    plateau = readings.activity(PLATEAU, larger, readings.fleet.seconds)
    top = CAP_HIGH + CHANCE_BANDS * (CAP_HIGH - CAP_LOW)
    above = sum(CAP_HIGH < plateau.get(e.key, 0) * factor <= top for e, factor in larger.items())
    by_chance = above / CHANCE_BANDS
    if len(flags) <= by_chance + 3 * math.sqrt(by_chance):
        return []
    is_likely = len(flags) >= 3 and not by_chance
    return [each._replace(variant="many_at_cap") for each in flags] if is_likely else flags


def _larger(readings: Readings) -> dict[Device, float]:
    """The slices that have a smaller sibling, each with its size over the smallest's."""
    larger: dict[Device, float] = {}
    for devices in readings.cards.values():
        if len(profiles := {each.profile for each in devices}) > 1:
            of = factors(profiles)
            larger |= {
                e: of[e.profile] for e in devices if of.get(e.profile, 1) > 1 and not e.missed
            }
    return larger
