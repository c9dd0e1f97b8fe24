"""Does one pod's work fill the devices that it holds?"""

from collections.abc import Iterator
from typing import NamedTuple

from migprobe.audit.activity import MEAN, PEAK, PLATEAU
from migprobe.audit.fleet import PROFILED, Fleet, name_of, value_of
from migprobe.dcgm.fields import Role
from migprobe.dcgm.labels import POD_LABELS, DeviceKey, label
from migprobe.dcgm.queries import DEVICE, NAMED_DEVICE
from migprobe.dcgm.thresholds import CAP_HIGH, CAP_LOW, FULL, HOLLOW_SM, IDLE
from migprobe.explain.reasons import Finding, Passive
from migprobe.promql.build import equals

FILLED = 0.8


class Use(NamedTuple):
    key: DeviceKey
    name: str
    profile: str
    mean: float
    peak: float
    plateau: float
    sm: float | None
    over_smallest: float
    pods: float
    idle_minutes: int
    """How long it has been idle at least, if it is still held."""


def uses_of(fleet: Fleet, namespace: str, pod: str) -> list[Use]:
    metrics = fleet.metrics(Role.UTIL, *PROFILED)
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
    factor = by_device(fleet.over_smallest) if fleet.over_smallest else {}
    held = fleet.present(metrics, held_in=name)
    pods = by_device(f"count by ({NAMED_DEVICE}) (group by ({NAMED_DEVICE}, {name}) ({held}))")
    quiet = f"{fleet.over_time(PEAK, metrics, *own, seconds=fleet.recent)} <= {IDLE}"
    held_at = (fleet.present(metrics, *own, ago=ago) for ago in (0, fleet.recent))
    stopped = by_device(f" and on ({DEVICE}) ".join([quiet, *held_at]))
    return [
        Use(
            key := DeviceKey.of(row.metric),
            name_of(row.metric),
            label(row.metric, "GPU_I_PROFILE"),
            value_of(row),
            peak.get(key, 0),
            plateau.get(key, 0),
            sm.get(key),
            factor.get(key, 1),
            pods.get(key, 1),
            fleet.recent // 60 if key in stopped else 0,
        )
        for row in sorted(rows, key=lambda row: name_of(row.metric))
    ]


def findings_of(use: Use) -> Iterator[Finding]:
    sm = "" if use.sm is None else f", and its SMs {use.sm:.0%}"
    seen = f"{use.name} was active {use.mean:.0%} of the time, at most {use.peak:.0%}{sm}."
    factor = use.over_smallest
    if use.pods > 1:
        message = f"{use.pods:.0f} pods are on {use.name}, and its activity is their total."
        yield Passive.SHARED_DEVICE.found(message)
    if use.peak <= IDLE:
        yield Passive.ALLOCATED_BUT_IDLE.found(seen, "likely")
    elif use.idle_minutes:
        message = f"{seen} It has shown no activity for the last {use.idle_minutes} minutes."
        yield Passive.ALLOCATED_BUT_IDLE.found(message, "likely")
    elif factor > 1 and use.plateau * factor >= CAP_LOW and use.peak * factor <= CAP_HIGH:
        message = (
            f"{seen} A DCGM defect is reported to cap this slice at {1 / factor:.0%}, so the "
            "workload may well fill it. History alone cannot tell."
        )
        fix = f"A known load settles it: migprobe run nvidia.com/mig-{use.profile}"
        yield Passive.SCALED_TO_SMALLEST_SLICE.found(message, "possible", fix=fix)
    elif use.mean >= FULL and use.sm is not None and use.sm <= HOLLOW_SM:
        yield Passive.HOLLOW_LOAD.found(seen)
    elif use.mean >= FILLED:
        doubt = " Without SM activity, a small kernel that always runs looks the same." * (not sm)
        yield Passive.WORKLOAD_FILLS_DEVICE.found(seen + doubt, "likely")
    else:
        maybe_capped = factor > 1 and use.peak * factor <= CAP_HIGH
        doubt = f" On this layout, DCGM may read {factor:.3g} times too low." * maybe_capped
        yield Passive.WORKLOAD_UNDERFILLS.found(seen + doubt, "possible" if doubt else "likely")
