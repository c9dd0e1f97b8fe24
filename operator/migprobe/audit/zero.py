"""Tells a GPU on which all activity is stuck at 0 from one that is idle.

One slice at 0 beside siblings that move cannot be told, since power is the whole card's.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migprobe.api.findings import Reason
from migprobe.audit.devices import Device, ask_of_cards
from migprobe.audit.flags import CANNOT_TELL, IN_DOUBT, WRONG, Flag
from migprobe.audit.fleet import LAST, MEAN, PEAK
from migprobe.audit.readings import NO_VALUE, Range, Readings
from migprobe.dcgm.cards import idle_watts
from migprobe.dcgm.fields import CLOCK_METRICS, VITAL_SIGNS, Role
from migprobe.dcgm.labels import DeviceKey
from migprobe.dcgm.queries import GPU
from migprobe.dcgm.thresholds import BUSY, IDLE

ZERO = 0.001
LOADED = 1.5
"""So many times a model's idle power take work on the SMs. Video and copies draw less."""
STEPS = 5
"""So long has another field to be high. A single reading counts for up to three."""
POWER_SWING_W = 100
FALL, CALM = 0.05, 0.15
"""When a load pauses, power falls by the first share of idle power, and stays within the second."""
RESTING_MHZ = 400
"""The SM clock is only this low while no process has a context."""


class Clues(NamedTuple):
    """The other fields of a GPU that reads 0. A number that is not known is NaN."""

    util: float
    """GPU_UTIL's mean."""
    was_used: bool
    """Whether GPU_UTIL has shown work, however briefly, since activity last moved."""
    has_profiling: bool
    busy_steps: int
    """For how long GPU_UTIL was high. The next two say the same of power."""
    loaded_steps: int
    raised_steps: int
    watts: float
    swing: float
    earlier_watts: float
    """The peak before activity fell to 0, if that was only just now."""
    idle_watts: float
    is_held: bool
    has_no_context: bool


def while_busy(is_power_raised: bool) -> tuple[str, bool]:
    """GPU_UTIL counts copies to and from the host. They need no engine, and little power."""
    return ("zero_while_busy", WRONG) if is_power_raised else ("zero_or_copying", IN_DOUBT)


def judge(clues: Clues) -> tuple[str, bool, float] | None:
    """A variant of ProfilingStuck, how certain it is, and the number that shows it."""
    if clues.busy_steps >= STEPS:
        return *while_busy(clues.raised_steps >= STEPS), clues.util
    # GPU_UTIL is a spot reading, which can miss a load. Where it agrees, power may mislead.
    if clues.loaded_steps >= STEPS and clues.has_profiling and not clues.util <= IDLE:
        return "zero_at_high_power", WRONG, clues.watts
    if clues.swing > POWER_SWING_W and not clues.util <= IDLE:
        return "power_varies", IN_DOUBT, clues.swing
    if clues.raised_steps >= STEPS:
        return "zero_above_idle_power", IN_DOUBT, clues.watts
    # Power that stands still shows that the other fields may be old too.
    is_idle = (clues.util == 0 or clues.has_no_context) and clues.swing != 0
    has_paused = (
        clues.earlier_watts - clues.watts > FALL * clues.idle_watts
        and 0 < clues.swing < CALM * clues.idle_watts
    )
    if clues.util > IDLE or clues.was_used or (clues.is_held and not is_idle and not has_paused):
        return CANNOT_TELL, IN_DOUBT, clues.watts
    return None


def _all_zero(readings: Readings) -> list[Device]:
    return [
        device
        for devices in readings.cards.values()
        if all(readings.peak.get(each.key, ZERO) < ZERO for each in devices)
        for device in devices
    ]


def at_first_sight(readings: Readings) -> Iterator[Flag]:
    """Doubts about GPUs that read 0, for a pod that is too new for `at_zero` to tell."""
    fleet, zero = readings.fleet, _all_zero(readings)
    util = readings.read(PEAK, fleet.metrics(Role.UTIL), zero)
    watts = readings.of_cards(LAST, fleet.power, zero)
    for each in (each for each in zero if each.key not in util):
        is_raised = idle_watts(each.card.model) < watts.get(each.key.uuid, 0) < NO_VALUE
        variant = "zero_above_idle_power" if is_raised else CANNOT_TELL
        yield Flag(Reason.PROFILING_STUCK, variant, IN_DOUBT, [each], of_card=True)


def at_zero(readings: Readings) -> Iterator[Flag]:
    zero = _all_zero(readings)
    cards = dict(_clues(readings, readings.throughout(zero)))
    unread = _only_zeros(readings, [readings.cards[e][0] for e in cards if cards[e].watts == 0])
    for uuid, clues in cards.items():
        devices = readings.cards[uuid]
        if uuid in unread:
            yield Flag(Reason.ALL_READINGS_ZERO, "", WRONG, devices, of_card=True)
        elif found := judge(clues):
            variant, is_certain, value = found
            yield Flag(Reason.PROFILING_STUCK, variant, is_certain, devices, value, of_card=True)


def _only_zeros(readings: Readings, devices: list[Device]) -> set[str]:
    fleet = readings.fleet
    signs = [fleet.spelled(each) for each in VITAL_SIGNS]

    def query(cards: str) -> str:
        return " and ".join(f"max by ({GPU}) ({fleet.present(e, cards)}) == 0" for e in signs)

    return {DeviceKey.of(row.metric).uuid for row in ask_of_cards(fleet, query, devices)}


def _clues(readings: Readings, devices: list[Device]) -> Iterator[tuple[str, Clues]]:
    fleet, nan = readings.fleet, math.nan
    spans = _spans(readings, devices)
    raised = _steps_above(readings, fleet.power, idle_watts, devices, spans)
    warm = [each for each in devices if each.key.uuid in raised]
    loaded = _steps_above(readings, fleet.power, lambda e: LOADED * idle_watts(e), warm, spans)
    inner = readings.inner
    power = readings.power(devices, *inner)
    fresh = [each for each in devices if spans[each.key.uuid] < fleet.recent]
    earlier = readings.of_cards(PEAK, fleet.power, fresh, fleet.recent - fleet.brief, fleet.brief)
    whole = [each for each in devices if not each.key.instance]
    util = readings.of_cards(MEAN, fleet.metrics(Role.UTIL), whole, *inner)
    busy = _steps_above(readings, fleet.metrics(Role.UTIL), lambda _: BUSY, whole, spans)
    contexts, resting = readings.have_a_context(devices), _resting(readings, devices)
    held, used = _held(readings, devices), _used_unseen(readings, whole)
    for uuid, card in {each.key.uuid: each.card for each in devices}.items():
        in_use = [contexts.get(each.key) for each in readings.cards[uuid]]
        watts = power.get(uuid, Range(nan, nan))
        yield (
            uuid,
            Clues(
                util=util[uuid] if util.get(uuid, nan) <= 1 else nan,
                was_used=uuid in used,
                has_profiling=readings.roles[uuid] is not Role.UTIL,
                busy_steps=busy.get(uuid, 0),
                loaded_steps=loaded.get(uuid, 0),
                raised_steps=raised.get(uuid, 0),
                watts=watts.high,
                swing=watts.swing,
                earlier_watts=earlier.get(uuid, nan),
                idle_watts=idle_watts(card.model),
                is_held=uuid in held or (not readings.names_pods and any(in_use)),
                has_no_context=uuid in resting or set(in_use) == {False},
            ),
        )


def _spans(readings: Readings, devices: list[Device]) -> dict[str, int]:
    """For each GPU, the longest window in which it read 0. Evidence counts from all of that."""
    spans: dict[str, int] = {}
    for seconds in readings.windows:
        peaks = readings.peak
        if seconds > readings.fleet.brief:
            peaks = readings.activity(PEAK, devices, seconds)
            moved = {key.uuid for key, peak in peaks.items() if peak >= ZERO}
            devices = [each for each in devices if each.key.uuid not in moved]
        spans |= {each.key.uuid: seconds for each in devices}
    return spans


def _steps_above(
    readings: Readings,
    metrics: list[str],
    limit_of: Callable[[str], float],
    devices: list[Device],
    spans: dict[str, int],
) -> dict[str, int]:
    """`limit_of` takes the GPU's model."""
    alike = defaultdict(list)
    for each in devices:
        alike[limit_of(each.card.model), spans[each.key.uuid]].append(each)
    steps: dict[str, int] = {}
    for (limit, seconds), some in alike.items():
        steps |= readings.steps_above(limit, metrics, some, seconds)
    return steps


def _used_unseen(readings: Readings, devices: list[Device]) -> set[str]:
    """The GPUs on which GPU_UTIL has shown work that no activity followed."""
    fleet, seconds = readings.fleet, readings.windows[-1]
    peak = readings.of_cards(PEAK, fleet.metrics(Role.UTIL), devices, seconds)

    def query(cards: str) -> str:
        util, activity = (
            fleet.over_time(LAST, each, cards, by=GPU, seconds=2 * fleet.step)
            for each in (fleet.metrics(Role.UTIL), fleet.activity)
        )
        unseen = f"timestamp({util} > {IDLE} and {activity} < {ZERO})"
        moved = f"timestamp({activity} >= {ZERO})"
        last_unseen = f"max_over_time({unseen}[{seconds}s:{fleet.step}s] offset {fleet.lag}s)"
        last_moved = f"max_over_time({moved}[{seconds + 2 * fleet.lag}s:{fleet.step}s])"
        return f"{last_unseen} unless {last_moved} + {fleet.lag} >= {last_unseen}"

    suspects = (each for each in devices if peak.get(each.key.uuid, 0) > IDLE)
    return {DeviceKey.of(row.metric).uuid for row in ask_of_cards(fleet, query, suspects)}


def _resting(readings: Readings, devices: list[Device]) -> set[str]:
    return {
        uuid
        for metric in readings.fleet.known
        if (unit := CLOCK_METRICS.get(metric.upper()))
        for uuid, clock in readings.of_cards(PEAK, [metric], devices).items()
        if clock <= RESTING_MHZ * unit
    }


def _held(readings: Readings, devices: list[Device]) -> set[str]:
    """The GPUs that have a pod, and had one when the window began. A new pod is often idle."""
    fleet, held = readings.fleet, [each for each in devices if each.pods]
    return {key.uuid for key in readings.pods(held, fleet.recent, fleet.brief - fleet.step)}
