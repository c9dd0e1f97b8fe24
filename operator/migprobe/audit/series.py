"""Checks of which series a fleet has, and of what its GPUs report."""

from collections.abc import Iterator

from migprobe.audit.activity import MEAN, PEAK
from migprobe.audit.fleet import PROFILED, Fleet
from migprobe.dcgm.fields import Role, field_of
from migprobe.dcgm.labels import SCRAPE_LABELS
from migprobe.dcgm.queries import CARD, DEVICE, GPU, NAMED_DEVICE, NODE
from migprobe.dcgm.thresholds import IN_USE
from migprobe.dcgm.units import LOWEST_BLANK
from migprobe.explain.reasons import ERROR, NOTE, WARNING, Finding, Passive
from migprobe.explain.wording import counted

SETTLED_S = 300
"""An exporter that restarts has no profiling values at first, and may overlap with its old self."""


def missing(fleet: Fleet) -> Iterator[Finding]:
    basic = fleet.basic
    # A parent's series beside its slices' own is no device that lacks anything.
    lacking = (
        f"group by ({NAMED_DEVICE}) ({fleet.present(basic)}) "
        f"and on ({DEVICE}) {fleet.present(basic, ago=SETTLED_S)} "
        f"unless on ({GPU}) {fleet.present(fleet.metrics(*PROFILED))}"
    )
    gpus = (f"group by ({GPU}) ({fleet.present(each)})" for each in (basic, fleet.activity))
    if hits := fleet.hits(lacking, if_any=" unless ".join(gpus)):
        blind = fleet.count(f"{lacking} and on ({DEVICE}) {fleet.slices(basic)}")
        message = f"No engine or SM activity for {counted(hits.total, 'device')}: {hits.named()}."
        yield Passive.PROFILING_METRICS_MISSING.found(message, severity=ERROR if blind else WARNING)


def xids(fleet: Fleet) -> Iterator[Finding]:
    if hits := fleet.hits(f"{fleet.over_time(PEAK, fleet.metrics(Role.XID), by=CARD)} > 0", GPU):
        yield Passive.XID_ERROR.found(f"The driver has reported: {hits.named(', Xid {:.0f}')}.")


def throttling(fleet: Fleet) -> Iterator[Finding]:
    masks = fleet.present(fleet.metrics(Role.CLOCK_EVENTS))
    mask = f"max by ({CARD}) ({masks} < {LOWEST_BLANK})"
    # PromQL has no bit operators. These are the bits 0x8, and 0x20 to 0x80.
    if hits := fleet.hits(f"floor({mask} / 8) % 2 + floor({mask} / 32) % 8 > 0", GPU):
        yield Passive.THROTTLED.found(f"Heat or power holds the clocks down now: {hits.named()}.")


def duplicates(fleet: Fleet) -> Iterator[Finding]:
    metrics, scrape = fleet.levels, ", ".join(SCRAPE_LABELS)
    now, before = (
        f"count by ({DEVICE}) (group by ({DEVICE}, {scrape}) ({fleet.present(metrics, ago=ago)}))"
        for ago in (0, SETTLED_S)
    )
    if hits := fleet.hits(f"{now} > 1 and {before} > 1", if_any=f"{now} > 1"):
        message = f"Devices are scraped more than once: {hits.named(', {:.0f} times')}."
        yield Passive.DUPLICATE_SERIES.found(message)


def pod_labels(fleet: Fleet) -> Iterator[Finding]:
    metrics, name = fleet.levels, fleet.pod_label
    unnamed = f"{fleet.over_time(MEAN, metrics, by=NODE)} >= {IN_USE}"
    podless = f"group by ({NODE}) ({fleet.present(metrics)})"
    if name:
        unnamed += f" unless {fleet.over_time(PEAK, metrics, by=NODE, held_in=name)}"
        podless += f" unless group by ({NODE}) ({fleet.present(metrics, held_in=name)})"
    if hits := fleet.hits(unnamed, NODE, if_any=podless):
        message = f"On {counted(hits.total, 'busy node')}, no series names a pod: {hits.named()}."
        # With no pod anywhere, this may not be Kubernetes.
        yield Passive.POD_LABELS_MISSING.found(message, severity=WARNING if name else NOTE)
    if name and name != "pod":
        message = f"The workload is in the label {name}, so a query on `pod` misses it."
        yield Passive.POD_LABELS_RENAMED.found(message)


def shared(fleet: Fleet) -> Iterator[Finding]:
    if name := fleet.pod_label:
        held = fleet.present(fleet.levels, held_in=name)
        if hits := fleet.hits(
            f"count by ({NAMED_DEVICE}) (group by ({NAMED_DEVICE}, {name}) ({held})) > 1"
        ):
            message = f"Several pods are on one device: {hits.named(', {:.0f} pods')}."
            yield Passive.SHARED_DEVICE.found(message)


def mig_habits(fleet: Fleet) -> Iterator[Finding]:
    _, slices = fleet.counts
    if slices and not fleet.count(f"{fleet.slices(fleet.metrics(Role.UTIL))} > 0"):
        message = f"GPU_UTIL is absent or 0 for the fleet's {counted(slices, 'slice')}."
        yield Passive.GPU_UTIL_ABSENT_ON_MIG.found(message)
    power = fleet.slices([name for name in fleet.known if field_of(name).card_wide])
    if cards := fleet.count(f"count by ({GPU}) (group by ({DEVICE}) {power}) > 1", GPU):
        message = f"On {counted(cards, 'GPU')}, each slice repeats the power of the whole card."
        yield Passive.PARENT_VALUE_REPEATED.found(message)
