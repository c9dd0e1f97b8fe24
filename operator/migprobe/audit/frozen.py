"""Finds activity that has stopped changing, and tells it from a saturated device's."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from migprobe.api.findings import Reason
from migprobe.audit.devices import Device
from migprobe.audit.flags import CANNOT_TELL, IN_DOUBT, WRONG, Flag
from migprobe.audit.fleet import COUNT, MEAN
from migprobe.audit.readings import NO_VALUE, Range, Readings, ranges
from migprobe.audit.zero import FALL, ZERO
from migprobe.dcgm.cards import SLICE_SMS, idle_watts, size_of, slices_of, sms_of
from migprobe.dcgm.correction import factors
from migprobe.dcgm.fields import Role
from migprobe.dcgm.thresholds import BUSY, IDLE, IN_USE, NO_CONTEXT_MIB

ROUNDING, EVEN = 0.002, Range(0, 0)
STILL_PIPE = f"{IDLE} < max_over_time({{0}}) == min_over_time({{0}}) and count_over_time({{0}}) > 4"


class Clues(NamedTuple):
    """The other fields of a device whose activity has not changed."""

    value: float
    is_partial: bool
    """Whether it is below full scale, where a real reading varies in its last digits."""
    util: float | None
    has_no_context: bool
    has_a_frozen_pipe: bool
    has_missed_a_change: bool
    """Whether its memory or its GPU's power has changed, and no profiling field has followed."""
    has_frozen_power: bool
    has_long_frozen_power: bool
    """For the recent window too. An exporter may collect far less often than we are told."""


def judge(clues: Clues) -> tuple[str, bool] | None:
    """A variant of ProfilingStuck, and how certain it is."""
    util_differs = clues.util is not None and abs(clues.util - clues.value) >= BUSY
    if util_differs or (clues.has_no_context and clues.value >= IN_USE):
        return "unchanged_against_others", WRONG
    if clues.is_partial and clues.has_long_frozen_power:
        return "unchanged_with_power", WRONG
    of_others = clues.has_a_frozen_pipe or clues.has_frozen_power or clues.has_missed_a_change
    if clues.is_partial or of_others:
        return "unchanged", IN_DOUBT
    return None


def frozen(readings: Readings) -> Iterator[Flag]:
    fleet, peak = readings.fleet, readings.peak

    def is_still(device: Device) -> bool:
        return device.key in peak and peak[device.key] == readings.least[device.key]

    still = [each for each in readings.devices if is_still(each) and peak[each.key] >= ZERO]
    whole = [each for each in still if not each.key.instance]

    util = readings.read(MEAN, fleet.metrics(Role.UTIL), whole, *readings.inner)
    contexts = readings.have_a_context(still)
    pipes = readings.read(STILL_PIPE, fleet.metrics(Role.PIPE), still)
    stopped = _with_frozen_power(readings, still, fleet.brief)
    suspects = [each for each in still if each.key.uuid in stopped]
    long_stopped = _with_frozen_power(readings, suspects, fleet.recent)
    on_their_cards = {e for each in still for e in readings.cards[each.key.uuid]}
    motionless = _with_still_fields(readings, list(filter(is_still, on_their_cards)), fleet.brief)
    missed = _missed_a_change(readings, motionless)
    found = {}
    for each in still:
        key, full = each.key, _full_scales(each, readings.cards[each.key.uuid])
        # GPU_UTIL is a whole percentage, which a steady load repeats.
        has_profiling = readings.roles[key.uuid] is not Role.UTIL
        clues = Clues(
            peak[key],
            is_partial=has_profiling and _is_partial(peak[key], full),
            util=util[key] if util.get(key, NO_VALUE) <= 1 else None,
            has_no_context=has_profiling and contexts.get(key) is False,
            has_a_frozen_pipe=key in pipes and _is_partial(pipes[key], full),
            has_missed_a_change=each in missed,
            has_frozen_power=key.uuid in stopped,
            has_long_frozen_power=key.uuid in long_stopped,
        )
        if verdict := judge(clues):
            found[each] = verdict
    for each in readings.throughout(found):
        yield Flag(Reason.PROFILING_STUCK, *found[each], [each], peak[each.key])
        # A fault of the whole card also holds its other slices at 0 or at full scale.
        if all(map(is_still, siblings := readings.cards[each.key.uuid])):
            for other in (other for other in siblings if other not in found):
                yield Flag(Reason.PROFILING_STUCK, "unchanged", IN_DOUBT, [other], peak[other.key])
    # Only siblings that move show that a tenant's slice at 0 is idle.
    at_zero = (e for e in _filling_their_cards(readings, motionless) if peak[e.key] < ZERO)
    for each in readings.throughout([each for each in at_zero if each.pods]):
        yield Flag(Reason.PROFILING_STUCK, CANNOT_TELL, IN_DOUBT, [each])


def _with_frozen_power(readings: Readings, devices: list[Device], seconds: int) -> set[str]:
    power, lag = readings.power(devices, seconds), readings.fleet.lag
    still = {uuid for uuid, watts in power.items() if 0 < watts.low == watts.high}
    suspects = [each for each in devices if each.key.uuid in still]
    return set(readings.of_cards(COUNT, readings.fleet.power, suspects, lag, seconds - lag))


def _with_still_fields(readings: Readings, devices: list[Device], seconds: int) -> list[Device]:
    """Those that have other profiling fields than the engine's, none of which has moved."""
    moves = readings.other_fields_move(devices, seconds)
    return [each for each in devices if moves.get(each.key) is False]


def _motionless(readings: Readings, devices: list[Device], seconds: int) -> list[Device]:
    """Those of which neither those fields nor the activity have moved."""
    devices = _with_still_fields(readings, devices, seconds)
    activity = ranges(partial(readings.activity, devices=devices, seconds=seconds))
    return [each for each in devices if each.key in activity and not activity[each.key].swing]


def _filling_their_cards(readings: Readings, devices: list[Device]) -> list[Device]:
    among = set(devices)
    return [each for each in devices if among.issuperset(readings.cards[each.key.uuid])]


def _missed_a_change(readings: Readings, motionless: list[Device]) -> set[Device]:
    """A full engine beside pipes at 0 can be a hollow load, whose memory and power stay even."""
    longest, missed = readings.windows[-1], set[Device]()
    suspects = _changed(readings, motionless, longest)
    doubling = (readings.fleet.brief * 2**times for times in range(longest.bit_length()))
    for seconds in sorted({min(each, longest) for each in doubling}):
        if seconds > readings.fleet.brief:  # they are known to be motionless for that long
            suspects = _motionless(readings, suspects, seconds)
        missed.update(_changed(readings, suspects, seconds))
    return missed


def _changed(readings: Readings, devices: list[Device], seconds: int) -> list[Device]:
    """Those whose memory changed well inside the window, or the power of a GPU that they fill."""
    used, lag = readings.fleet.metrics(Role.MEMORY_USED), readings.fleet.lag
    inner = seconds - 2 * lag, lag
    memory = ranges(lambda function: readings.read(function, used, devices, *inner))
    power = readings.power(_filling_their_cards(readings, devices), *inner)

    def has_changed(device: Device) -> bool:
        held, watts = memory.get(device.key, EVEN), power.get(device.key.uuid, EVEN)
        return held.swing >= NO_CONTEXT_MIB or watts.swing > FALL * idle_watts(device.card.model)

    return list(filter(has_changed, devices))


def _full_scales(device: Device, siblings: tuple[Device, ...]) -> tuple[float, ...]:
    """What it reads when saturated: 1, or less under one of the known scalings."""
    factor = factors(each.profile for each in siblings).get(device.profile, 1)
    size, model = size_of(device.profile), device.card.model
    if not size:
        return (1,)
    by_sms = (each / sms for each in SLICE_SMS.get(size, ())) if (sms := sms_of(model)) else ()
    return 1, 1 / factor, size / slices_of(model), *by_sms


def _is_partial(value: float, full_scales: tuple[float, ...]) -> bool:
    return value < 1 and all(abs(value / full - 1) > ROUNDING for full in full_scales)
