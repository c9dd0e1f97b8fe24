"""Checks of a fleet's activity over the window."""

import math
from collections.abc import Iterator

from migprobe.api.findings import PassiveFinding, Reason, passive_finding
from migprobe.audit.fleet import CHANGES, LEAST, MEAN, PEAK, PLATEAU, Fleet
from migprobe.dcgm.fields import LEVELS, Role
from migprobe.dcgm.labels import POD_LABELS
from migprobe.dcgm.queries import CARD, DEVICE, GPU, NAMED_DEVICE, WHOLE, not_of_size
from migprobe.dcgm.thresholds import BUSY, CAP_HIGH, CAP_LOW, FULL, HOLLOW_SM, IDLE, OVERSHOOT
from migprobe.promql.build import either

POWER_SWING_W = 100
CHANCE_BANDS = 7
"""So many bands above the cap show how often a steady load lands in one band by chance."""


def stuck(fleet: Fleet) -> Iterator[PassiveFinding]:
    recent, util = fleet.recent, fleet.metrics(Role.UTIL)
    peak = fleet.over_time(PEAK, fleet.activity, WHOLE, seconds=recent)
    busy = f"{fleet.over_time(MEAN, util, seconds=recent)} >= {BUSY}"
    throughout = (fleet.present(fleet.activity, WHOLE, ago=ago) for ago in (0, recent))
    at_zero = f" and on ({DEVICE}) ".join([busy, f"({peak} == 0)", *throughout])
    if util and (found := fleet.subjects(fleet.ever(at_zero))):
        yield passive_finding(Reason.PROFILING_STUCK, "zero_while_busy", subjects=found)
    # A saturated device does read a constant 1, and under DCGM's defect a constant share of it.
    level = f"max by ({NAMED_DEVICE}) ({fleet.present(fleet.activity)})"
    unchanged = f"{fleet.over_time(CHANGES, fleet.activity, seconds=recent)} == 0"
    lasting = f"and on ({DEVICE}) {fleet.present(fleet.activity, ago=recent)}"
    still = f"{IDLE} < {level} < {FULL} and {unchanged}"
    frozen = f"{still} {lasting}"
    if factor := fleet.size_factor:
        frozen += f" unless {CAP_LOW} < {level} * {factor} < {CAP_HIGH}"
    if found := fleet.subjects(frozen, if_any=still):
        yield passive_finding(Reason.PROFILING_STUCK, "unchanged", subjects=found)
    drawing = either(_drawing_power(fleet, seconds) for seconds in fleet.windows)
    if found := fleet.subjects(drawing, GPU, if_any=_all_zero(fleet, recent)):
        yield passive_finding(Reason.PROFILING_STUCK, "power_varies", subjects=found)


def _all_zero(fleet: Fleet, seconds: int) -> str:
    return f"({fleet.over_time(PEAK, fleet.activity, by=GPU, seconds=seconds)} == 0)"


def _drawing_power(fleet: Fleet, seconds: int) -> str:
    high, low = (
        fleet.over_time(each, fleet.power, by=CARD, seconds=seconds) for each in (PEAK, f"-{LEAST}")
    )
    zero, mig = _all_zero(fleet, seconds), fleet.slices(fleet.activity)
    return f"({high} + {low} > {POWER_SWING_W}) and on ({GPU}) {zero} and on ({GPU}) {mig}"


def capped(fleet: Fleet) -> Iterator[PassiveFinding]:
    if not fleet.size_factor:
        return
    factor = f"({fleet.size_factor} > 1)"
    # Most slices are of the smallest size, and their history is not needed.
    larger = not_of_size(fleet.slice_sizes[0])
    peak, plateau = (
        f"({fleet.over_time(function, fleet.activity, *larger)} * {factor})"
        for function in (PEAK, PLATEAU)
    )
    # One slice above its cap clears the whole GPU.
    at_cap = f"({plateau} >= {CAP_LOW} unless on ({GPU}) {peak} > {CAP_HIGH}) / {factor}"
    if not (found := fleet.subjects(at_cap)):
        return
    above = f"{CAP_HIGH} < {plateau} <= {CAP_HIGH + CHANCE_BANDS * (CAP_HIGH - CAP_LOW):.2f}"
    by_chance = fleet.count(above) / CHANCE_BANDS
    if found.total <= by_chance + 3 * math.sqrt(by_chance):
        return
    variant = "many_at_cap" if found.total >= 3 and not by_chance else "at_cap"
    facts = {"subjects": found, "profile": found.first[0].detail}
    yield passive_finding(Reason.SCALED_TO_SMALLEST_SLICE, variant, **facts)


def out_of_range(fleet: Fleet) -> Iterator[PassiveFinding]:
    peak = fleet.over_time(PEAK, fleet.metrics(*LEVELS))
    if found := fleet.subjects(f"{peak} > 1"):
        variant = "above_full" if found.first[0].value > OVERSHOOT else "slightly_above_full"
        yield passive_finding(Reason.VALUE_OUT_OF_RANGE, variant, subjects=found)


def idle(fleet: Fleet) -> Iterator[PassiveFinding]:
    if not fleet.pod_label:
        return
    metrics, name = fleet.levels, fleet.pod_label
    pod = f"{POD_LABELS[name]}, {name}"
    allocation = f"{DEVICE}, {pod}"
    # A pod that has just started, or has gone, does not count as idle.
    held_at = (fleet.present(metrics, ago=ago, held_in=name) for ago in (0, fleet.recent))
    peak = fleet.over_time(PEAK, metrics, by=allocation, seconds=fleet.recent, held_in=name)
    devices = f" and on ({allocation}) ".join([f"{peak} <= {IDLE}", *held_at])
    if found := fleet.subjects(f"count by ({pod}) ({devices})", pod):
        minutes = fleet.recent // 60
        yield passive_finding(Reason.ALLOCATED_BUT_IDLE, "pods", subjects=found, minutes=minutes)


def few_sms_busy(fleet: Fleet) -> Iterator[PassiveFinding]:
    sm, engine = fleet.metrics(Role.SM), fleet.metrics(Role.UTIL, Role.ENGINE)
    few = {s: f"(0 < {fleet.over_time(PEAK, sm, seconds=s)} <= {HOLLOW_SM})" for s in fleet.windows}
    busy = (f"{few[s]} and {fleet.over_time(MEAN, engine, seconds=s)} >= {FULL}" for s in few)
    if found := fleet.subjects(either(busy), if_any=either(few.values())):
        yield passive_finding(Reason.HOLLOW_LOAD, subjects=found)
