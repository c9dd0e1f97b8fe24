"""Will the series mislead a query?"""

from collections import Counter
from collections.abc import Iterator

from migprobe.dcgm.cards import official_name
from migprobe.dcgm.fields import GPU_UTIL, Role, field_of
from migprobe.dcgm.thresholds import IN_USE, OVERSHOOT
from migprobe.dcgm.units import is_blank
from migprobe.explain.checks.usage import activity, holds_memory
from migprobe.explain.observations import Clue, Device, Gpu, Mark, Observations
from migprobe.explain.reasons import WARNING, Finding, Passive
from migprobe.explain.wording import listed, quoted


def out_of_range(seen: Observations) -> Iterator[Finding]:
    found: list[str] = []
    slight: list[str] = []
    for device in seen.devices():
        for metric, (low, high) in device.ranges.items():
            field = field_of(metric)
            if is_blank(high):
                found.append(f"{metric} of {device.name} is DCGM's marker for no value")
            elif low < field.lowest:
                found.append(f"{metric} of {device.name} is {low:.7g}, below 0")
            elif high > field.highest:
                graded = found if high > field.highest * OVERSHOOT else slight
                graded.append(f"{metric} of {device.name} is {high:.7g}, above {field.highest:g}")
    if found:
        yield Passive.VALUE_OUT_OF_RANGE.found(f"{listed(found + slight)}.")
    elif slight:
        yield Passive.VALUE_OUT_OF_RANGE.found(f"{listed(slight)}.", severity=WARNING)


def duplicates(seen: Observations) -> Iterator[Finding]:
    names = [
        f"{min(metrics)} of {each.name}"
        for each in seen.devices()
        if (metrics := each.marked(Mark.DUPLICATED))
    ]
    if names:
        message = f"A series appears more than once, so a sum counts it again: {listed(names)}."
        yield Passive.DUPLICATE_SERIES.found(message)


def pod_labels(seen: Observations) -> Iterator[Finding]:
    labels = {label for each in seen.devices() for label in each.marked(Mark.POD_LABEL)}
    if renamed := sorted(labels - {"pod"}):
        message = f"The workload is in the label {renamed[0]}, so a query on `pod` misses it."
        yield Passive.POD_LABELS_RENAMED.found(message)
    if lines := seen.clues.get(Clue.NO_POD_MAPPING):
        yield Passive.POD_LABELS_MISSING.found(f"The exporter cannot name pods: {quoted(lines)}")
    elif not labels and (names := [each.name for each in seen.devices() if _in_use(each)]):
        message = f"No series names a workload's pod, though in use: {listed(names)}."
        yield Passive.POD_LABELS_MISSING.found(message)


def _in_use(device: Device) -> bool:
    busy = (activity(device) or device.peak(Role.PIPE) or 0) >= IN_USE or holds_memory(device)
    return busy and bool(device.marked(Mark.EXPORTED)) and device.gpu.identity.tells_apart


def util_on_mig(seen: Observations) -> Iterator[Finding]:
    exported = {metric for each in seen.devices() for metric in each.marked(Mark.EXPORTED)}
    # One metric alone is a selection, and says nothing of the others.
    shown = len(exported) > 1 or any(field_of(metric).role is Role.UTIL for metric in exported)
    names = [
        next(iter(gpu.devices.values())).name
        for gpu in seen.gpus.values()
        if gpu.mig and _lacks_util(gpu, shown)
    ]
    if names:
        message = f"Under MIG, GPU utilization is not measured, which is not 0%: {listed(names)}."
        yield Passive.GPU_UTIL_ABSENT_ON_MIG.found(message)


def _lacks_util(gpu: Gpu, would_be_shown: bool) -> bool:
    for each in gpu.devices.values():
        util, exported = each.peak(Role.UTIL), each.marked(Mark.EXPORTED)
        if util is None and GPU_UTIL in each.marked(Mark.BLANK) | each.ranges.keys():
            return True
        if util == 0 and (each.peak(Role.ENGINE, Role.SM) or 0) >= IN_USE:
            return True
        has_series = any(field_of(metric).role is Role.UTIL for metric in exported)
        if each.instance and exported and would_be_shown and not has_series:
            return True
    return False


def parent_repeated(seen: Observations) -> Iterator[Finding]:
    copies = Counter[str]()
    for gpu in seen.gpus.values():
        metrics = (m for e in gpu.slices for m in e.marked(Mark.EXPORTED) or e.ranges)
        copies |= Counter(metric for metric in metrics if field_of(metric).card_wide)
    if repeated := [f"{metric}, {n} times" for metric, n in sorted(copies.items()) if n > 1]:
        message = f"Each slice repeats a value of the whole card: {listed(repeated)}."
        yield Passive.PARENT_VALUE_REPEATED.found(message)


def mislabelled(seen: Observations) -> Iterator[Finding]:
    profiles = sorted({each.profile for each in seen.devices() if each.marked(Mark.EXPORTED)})
    if found := [
        f"{each} for {name}" for each in profiles if (name := official_name(each)) != each
    ]:
        message = f"DCGM names a profile by its usable memory, unlike Kubernetes: {listed(found)}."
        yield Passive.MIG_PROFILE_MISLABELLED.found(message, "likely")
