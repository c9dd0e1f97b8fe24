"""Checks whether one pod's work fills the devices that it holds."""

from collections.abc import Iterator
from typing import NamedTuple

from migprobe.api.choices import DEFAULT_TOLERANCE
from migprobe.api.findings import PassiveFinding, Reason, Subject, Subjects, passive_finding
from migprobe.audit import flags
from migprobe.audit.devices import read_cards
from migprobe.audit.flags import CANNOT_TELL, Flag, worst
from migprobe.audit.fleet import MEAN, PEAK, PLATEAU, SHORTEST_STEP_S, Fleet, subject_of, value_of
from migprobe.audit.frozen import frozen
from migprobe.audit.readings import Readings
from migprobe.audit.scale import out_of_range
from migprobe.audit.targets import Targets
from migprobe.audit.zero import at_first_sight, at_zero
from migprobe.dcgm.fields import LEVELS, Role
from migprobe.dcgm.labels import POD_LABELS, DeviceKey, label, spelled
from migprobe.dcgm.queries import DEVICE, NAMED_DEVICE
from migprobe.dcgm.thresholds import CAP_HIGH, CAP_LOW, FULL, HOLLOW_SM, IDLE
from migprobe.promql.build import equals, exactly_one_of, selector
from migprobe.promql.rows import Row
from migprobe.rules.names import GAIN

FILLED = 0.8


class Use(NamedTuple):
    """A pod's use of one device, corrected by the gain if that is known."""

    subject: Subject
    mean: float
    peak: float
    plateau: float
    sm: float | None
    gain: float
    factor: float
    """How many times too low it may read: its size over the smallest slice's, unless measured."""
    pods: float
    idle_minutes: int
    """How long it has been idle at least, if it is still held."""
    flag: Flag | None
    """Why its number is wrong or in doubt."""


def uses_of(fleet: Fleet, namespace: str, pod: str) -> list[Use]:
    metrics = fleet.metrics(*LEVELS)
    for name, namespace_label in POD_LABELS.items():
        own = equals(name, pod), equals(namespace_label, namespace)
        mean = fleet.over_time(MEAN, metrics, *own)
        if rows := fleet.ask(mean):
            break
    else:
        return []

    def by_device(promql: str) -> dict[DeviceKey, float]:
        answer = fleet.ask(f"({promql}) and on ({DEVICE}) {mean}")
        return {DeviceKey.of(row.metric): value_of(row) for row in answer}

    peak, plateau = (by_device(fleet.over_time(each, metrics, *own)) for each in (PEAK, PLATEAU))
    sm = by_device(fleet.over_time(MEAN, fleet.metrics(Role.SM), *own))
    factor = by_device(fleet.size_factor) if fleet.size_factor else {}
    held = fleet.present(metrics, held_in=name)
    pods = by_device(f"count by ({NAMED_DEVICE}) (group by ({NAMED_DEVICE}, {name}) ({held}))")
    quiet = f"{fleet.over_time(PEAK, metrics, *own, seconds=fleet.recent)} <= {IDLE}"
    held_at = (fleet.present(metrics, *own, ago=ago) for ago in (0, fleet.recent))
    stopped = by_device(f" and on ({DEVICE}) ".join([quiet, *held_at]))
    readings, only = _readings(fleet, rows)
    flagged = worst([*out_of_range(readings, only), *at_zero(readings), *frozen(readings)])
    for key, flag in worst(at_first_sight(readings)).items():
        is_new = key not in stopped and peak.get(key, 0) <= IDLE
        if is_new and (key not in flagged or flagged[key].variant == CANNOT_TELL):
            flagged[key] = flag
    gains = _gains(fleet, rows)

    def use_of(row: Row) -> Use:
        gain = gains.get(key := DeviceKey.of(row.metric), 1)

        def corrected(reading: float) -> float:
            return reading if gain == 1 else min(reading / gain, 1)

        return Use(
            subject_of(row),
            mean=corrected(value_of(row)),
            peak=corrected(peak.get(key, 0)),
            plateau=corrected(plateau.get(key, 0)),
            sm=corrected(sm[key]) if key in sm else None,
            gain=gain,
            factor=1 if key in gains else factor.get(key, 1),
            pods=pods.get(key, 1),
            idle_minutes=fleet.recent // 60 if key in stopped else 0,
            flag=flagged.get(key),
        )

    return sorted(map(use_of, rows), key=lambda use: use.subject.name)


def _gains(fleet: Fleet, rows: list[Row]) -> dict[DeviceKey, float]:
    """The operator's gains of these GPUs, where they hold now and have not changed."""
    uuids = exactly_one_of("UUID", [label(row.metric, "UUID") for row in rows])
    gain = selector(uuids, metric=GAIN)
    window = f"{gain}[{fleet.seconds}s]"
    low, high = (f"{f} by ({DEVICE}) ({f}_over_time({window}))" for f in ("min", "max"))
    steady = f"max by ({DEVICE}) ({gain}) and {high} <= {1 + DEFAULT_TOLERANCE} * {low}"
    return {DeviceKey.of(row.metric): value_of(row) for row in fleet.ask(steady)}


def _readings(fleet: Fleet, rows: list[Row]) -> tuple[Readings, str]:
    """Those of the pod's GPUs, and a matcher of them."""
    uuids = [label(row.metric, "UUID") for row in rows]
    only = exactly_one_of(spelled(rows[0].metric, "UUID"), uuids)
    targets = Targets(fleet.paced(rows[0].metric, SHORTEST_STEP_S))
    return Readings(targets, read_cards(targets, only)), only


def findings_of(use: Use) -> Iterator[PassiveFinding]:
    if use.pods > 1:
        shared = Subjects.of([use.subject.model_copy(update={"value": use.pods})])
        yield passive_finding(Reason.SHARED_DEVICE, "counted", subjects=shared)
    if use.flag and use.flag.variant != CANNOT_TELL:
        yield from flags.findings_of([use.flag])
        return
    subjects = Subjects.of([use.subject])
    yield passive_finding(*_judged(use), subjects=subjects, use=use, profile=use.subject.detail)


def _judged(use: Use) -> tuple[Reason, str]:
    """A reason and its variant."""
    under_the_cap = use.factor > 1 and use.peak * use.factor <= CAP_HIGH
    if use.peak <= IDLE or use.idle_minutes:
        return Reason.ALLOCATED_BUT_IDLE, "pod_or_stuck" if use.flag else "pod"
    if under_the_cap and use.plateau * use.factor >= CAP_LOW:
        return Reason.SCALED_TO_SMALLEST_SLICE, "pod"
    if use.mean >= FULL and use.sm is not None and use.sm <= HOLLOW_SM:
        return Reason.HOLLOW_LOAD, "pod"
    if use.mean >= FILLED:
        return Reason.WORKLOAD_FILLS_DEVICE, "pod"
    if use.flag:
        return Reason.ALLOCATED_BUT_IDLE, "pod_or_stuck"
    return Reason.WORKLOAD_UNDERFILLS, "maybe_capped" if under_the_cap else "pod"
