"""Checks of a fleet's activity over the window."""

import math
from collections.abc import Iterator

from migprobe.audit.fleet import PROFILED, Fleet, value_of
from migprobe.dcgm.fields import Role, field_of
from migprobe.dcgm.labels import POD_LABELS, label
from migprobe.dcgm.queries import CARD, DEVICE, GPU, NAMED_DEVICE, WHOLE, not_of_size
from migprobe.dcgm.thresholds import BUSY, CAP_HIGH, CAP_LOW, FULL, HOLLOW_SM, IDLE, OVERSHOOT
from migprobe.explain.reasons import ERROR, WARNING, Finding, Passive
from migprobe.explain.wording import counted
from migprobe.promql.build import either

PEAK, LEAST, MEAN = "max_over_time(", "min_over_time(", "avg_over_time("
PLATEAU, CHANGES = "quantile_over_time(0.9, ", "changes("
POWER_SWING_W = 100
CHANCE_BANDS = 7
"""So many bands above the ceiling show how often a steady load lands in one band by chance."""


def stuck(fleet: Fleet) -> Iterator[Finding]:
    recent, util = fleet.recent, fleet.metrics(Role.UTIL)
    peak = fleet.over_time(PEAK, fleet.activity, WHOLE, seconds=recent)
    busy = f"{fleet.over_time(MEAN, util, seconds=recent)} >= {BUSY}"
    throughout = (fleet.present(fleet.activity, WHOLE, ago=ago) for ago in (0, recent))
    at_zero = f" and on ({DEVICE}) ".join([busy, f"({peak} == 0)", *throughout])
    if util and (hits := fleet.hits(fleet.ever(at_zero))):
        message = f"Activity stayed at 0 while GPU_UTIL was high: {hits.named(', {:.0%}')}."
        yield Passive.PROFILING_STUCK.found(message, "likely")
    # A saturated device does read a constant 1, and under DCGM's defect a constant share of it.
    level = f"max by ({NAMED_DEVICE}) ({fleet.present(fleet.activity)})"
    unchanged = f"{fleet.over_time(CHANGES, fleet.activity, seconds=recent)} == 0"
    lasting = f"and on ({DEVICE}) {fleet.present(fleet.activity, ago=recent)}"
    still = f"{IDLE} < {level} < {FULL} and {unchanged}"
    frozen = f"{still} {lasting}"
    if factor := fleet.over_smallest:
        frozen += f" unless {CAP_LOW} < {level} * {factor} < {CAP_HIGH}"
    if hits := fleet.hits(frozen, if_any=still):
        message = f"Activity has stopped changing in any digit: {hits.named(', {:.6f}')}."
        yield Passive.PROFILING_STUCK.found(message, "possible", WARNING)
    drawing = either(_drawing_power(fleet, seconds) for seconds in fleet.windows)
    if hits := fleet.hits(drawing, GPU, if_any=_all_zero(fleet, recent)):
        message = (
            "Every slice read 0 while the card's power varied: "
            f"{hits.named(', by {:.0f} W')}. Video or copy work looks the same."
        )
        yield Passive.PROFILING_STUCK.found(message, "possible", WARNING)


def _all_zero(fleet: Fleet, seconds: int) -> str:
    return f"({fleet.over_time(PEAK, fleet.activity, by=GPU, seconds=seconds)} == 0)"


def _drawing_power(fleet: Fleet, seconds: int) -> str:
    power = [name for name in fleet.known if field_of(name).card_wide]
    high, low = (
        fleet.over_time(each, power, by=CARD, seconds=seconds) for each in (PEAK, f"-{LEAST}")
    )
    zero, mig = _all_zero(fleet, seconds), fleet.slices(fleet.activity)
    return f"({high} + {low} > {POWER_SWING_W}) and on ({GPU}) {zero} and on ({GPU}) {mig}"


def capped(fleet: Fleet) -> Iterator[Finding]:
    if not fleet.over_smallest:
        return
    factor = f"({fleet.over_smallest} > 1)"
    # Most slices are of the smallest size, and their history is not needed.
    larger = not_of_size(fleet.slice_sizes[0])
    peak, plateau = (
        f"({fleet.over_time(function, fleet.activity, *larger)} * {factor})"
        for function in (PEAK, PLATEAU)
    )
    # One slice above its ceiling clears the whole GPU.
    at_ceiling = f"({plateau} >= {CAP_LOW} unless on ({GPU}) {peak} > {CAP_HIGH}) / {factor}"
    if not (hits := fleet.hits(at_ceiling)):
        return
    above = f"{CAP_HIGH} < {plateau} <= {CAP_HIGH + CHANCE_BANDS * (CAP_HIGH - CAP_LOW):.2f}"
    by_chance = fleet.count(above) / CHANCE_BANDS
    if hits.total <= by_chance + 3 * math.sqrt(by_chance):
        return
    profile = label(hits.first[0].metric, "GPU_I_PROFILE")
    message = (
        f"{counted(hits.total, 'slice')} dwelt at the smallest sibling's size over their own, and "
        f"never read more: {hits.named(', {:.3g}')}. A DCGM defect is reported to cap a saturated "
        "slice there. A steady partial load looks the same, so history alone cannot prove it."
    )
    fix = (
        f"Prove it with a known load: migprobe run nvidia.com/mig-{profile}. Then give each GPU "
        "slices of one size, or record corrected values with `migprobe rules --correct-mixed`."
    )
    sure = hits.total >= 3 and not by_chance
    yield Passive.SCALED_TO_SMALLEST_SLICE.found(message, "likely" if sure else "possible", fix=fix)


def out_of_range(fleet: Fleet) -> Iterator[Finding]:
    peak = fleet.over_time(PEAK, fleet.metrics(Role.UTIL, *PROFILED))
    if hits := fleet.hits(f"{peak} > 1"):
        message = f"Activity went above 100%: {hits.named(', {:.1%}')}."
        severity = ERROR if value_of(hits.first[0]) > OVERSHOOT else WARNING
        yield Passive.VALUE_OUT_OF_RANGE.found(message, severity=severity)


def idle(fleet: Fleet) -> Iterator[Finding]:
    if not fleet.pod_label:
        return
    metrics, name = fleet.levels, fleet.pod_label
    pod = f"{POD_LABELS[name]}, {name}"
    tenure = f"{DEVICE}, {pod}"
    # A pod that has just started, or has gone, holds nothing in vain.
    held_at = (fleet.present(metrics, ago=ago, held_in=name) for ago in (0, fleet.recent))
    peak = fleet.over_time(PEAK, metrics, by=tenure, seconds=fleet.recent, held_in=name)
    devices = f" and on ({tenure}) ".join([f"{peak} <= {IDLE}", *held_at])
    if hits := fleet.hits(f"count by ({pod}) ({devices})", pod):
        message = (
            f"{counted(hits.total, 'pod')} held devices that showed no activity for at least "
            f"{fleet.recent // 60} minutes: {hits.named(' holds {:.0f}')}."
        )
        fix = f"{Passive.ALLOCATED_BUT_IDLE.fix} If it does work, the series is stuck."
        yield Passive.ALLOCATED_BUT_IDLE.found(message, "likely", fix=fix)


def hollow(fleet: Fleet) -> Iterator[Finding]:
    sm, engine = fleet.metrics(Role.SM), fleet.metrics(Role.UTIL, Role.ENGINE)
    few = {s: f"(0 < {fleet.over_time(PEAK, sm, seconds=s)} <= {HOLLOW_SM})" for s in fleet.windows}
    busy = (f"{few[s]} and {fleet.over_time(MEAN, engine, seconds=s)} >= {FULL}" for s in few)
    if hits := fleet.hits(either(busy), if_any=either(few.values())):
        message = f"A kernel always ran, but on few SMs: {hits.named(', at most {:.1%}')}."
        yield Passive.HOLLOW_LOAD.found(message)
