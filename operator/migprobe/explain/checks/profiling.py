"""Are the profiling fields there, why not, and can they be believed?"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby

from migprobe.dcgm.cards import has_no_profiling, is_vgpu, size_of, slices_of
from migprobe.dcgm.correction import factors
from migprobe.dcgm.fields import LEVELS, Role, field_of
from migprobe.dcgm.thresholds import BUSY, CAP_HIGH, CAP_LOW, IDLE
from migprobe.dcgm.units import is_blank
from migprobe.explain.observations import Clue, Device, Gpu, Mark, Observations, Tool, Trace
from migprobe.explain.reasons import ERROR, NOTE, WARNING, Finding, Passive
from migprobe.explain.wording import listed, quoted

COMPLETE_FIELDS = 7
LASTING = 3
"""Profiling may lag the start of a run or a load by fewer samples than this."""
# In the exporter's own counters files, only the profiling fields come after these.
LATE_FIELD = re.compile(r"_FB_|VGPU_LICENSE|NVLINK_BANDWIDTH|REMAP")


def restricted(seen: Observations) -> Iterator[Finding]:
    reason, loaded = Passive.PROFILING_RESTRICTED, Clue.ADMIN_ONLY in seen.clues
    asked = Clue.ADMIN_ONLY_ASKED in seen.clues and Clue.OPEN_TO_ALL not in seen.clues
    admin_only, has = loaded or asked, "has" if loaded else "is configured for"
    setting = (
        f"The host's driver {has} RmProfilingAdminOnly: 1, so before Hopper only the host's "
        "administrators may profile. Root in a container is not one, and cannot change this."
    )
    if lines := seen.clues.get(Clue.NO_PRIVILEGE):
        yield reason.found(
            f"DCGM may not read the counters: {quoted(lines)} {setting * admin_only}"
        )
    elif admin_only and _lacks_profiling(seen) and Clue.UNSUPPORTED not in seen.clues:
        yield reason.found(f"{setting} That would explain the missing fields.", "likely", WARNING)
    elif admin_only:
        message = f"{setting} It is the default, and a fault only if profiling fields are missing."
        yield reason.found(message, severity=NOTE)


def unsupported(seen: Observations) -> Iterator[Finding]:
    reason = Passive.PROFILING_UNSUPPORTED
    if lines := seen.clues.get(Clue.UNSUPPORTED):
        yield reason.found(f"DCGM cannot profile this GPU: {quoted(lines)}")
        return
    lacking = _lacks_profiling(seen)
    models = [
        model
        for gpu in seen.gpus.values()
        if has_no_profiling(model := gpu.identity.model) or (lacking and is_vgpu(model))
        if not any(map(_profiled, gpu.devices.values()))
    ]
    if models:
        message = f"Going by its name, DCGM has no profiling fields for: {listed(models)}."
        yield reason.found(message, "likely", WARNING if lacking else NOTE)


def missing(seen: Observations) -> Iterator[Finding]:
    reason = Passive.PROFILING_METRICS_MISSING
    explained = seen.clues.keys() & {Clue.NO_PRIVILEGE, Clue.UNSUPPORTED}
    fix = "Remove the cause above." if explained else ""
    if lines := seen.clues.get(Clue.NO_PROFILING):
        yield reason.found(f"DCGM runs without profiling fields: {quoted(lines)}", fix=fix)
    elif blank := _blank(seen):
        names = (f"{each.name}, {' and '.join(fields[:2])}" for each, fields in blank.items())
        message = f"Profiling fields are N/A in every sample: {listed(names)}."
        yield reason.found(message, "certain" if explained else "likely", fix=fix)
    elif absent := _absent(seen):
        names = (next(iter(gpu.devices.values())).name for gpu in absent)
        message = f"The dump has the basic fields and no DCGM_FI_PROF series: {listed(names)}."
        # A whole GPU still has GPU_UTIL.
        yield reason.found(message, "likely", ERROR if any(g.mig for g in absent) else WARNING, fix)


def lapsed(seen: Observations) -> Iterator[Finding]:
    """Fields that were read, but not throughout."""
    gaps = [
        (f"{each.name}, {metric}", math.isnan(values[-1]))
        for each in seen.devices()
        if each.marked(Mark.BLANK)
        for trace in each.traces.values()
        for metric, values in trace.items()
        if metric in _profiled(each) and _has_gap(values)
    ]
    reason = Passive.PROFILING_METRICS_MISSING
    fix = "Stop any other profiler, read DCGM's log, and restart it."
    if ended := [name for name, at_end in gaps if at_end]:
        message = f"Profiling fields had values, but end as N/A: {listed(ended)}."
        yield reason.found(message, "likely", fix=fix)
    elif gaps:
        message = f"Profiling fields were N/A for a while: {listed(name for name, _ in gaps)}."
        yield reason.found(message, "likely", WARNING, fix)


def _has_gap(values: Sequence[float]) -> bool:
    begun = list(dropwhile(math.isnan, values))
    return any(map(math.isnan, begun)) if begun else len(values) >= LASTING


def stuck(seen: Observations) -> Iterator[Finding]:
    names = [
        each.name
        for each in seen.devices()
        if (each.peak(*LEVELS) or 0) >= BUSY
        if any(_stuck(each, role) for role in (Role.ENGINE, Role.SM))
    ]
    if names:
        message = (
            "Engine or SM activity is exactly 0 while another reading says that the device is "
            f"busy: {listed(names)}. A load that has only just begun, or readings from different "
            "moments, look the same."
        )
        yield Passive.PROFILING_STUCK.found(message, "possible", WARNING)


def _stuck(device: Device, role: Role) -> bool:
    if not any(low <= 0 for m, (low, _) in device.ranges.items() if field_of(m).role is role):
        return False
    return device.peak(role) == 0 or any(_stuck_in(e, role) for e in device.traces.values())


def _stuck_in(trace: Trace, role: Role) -> bool:
    if trace.peak(role) == 0:
        return (trace.peak(*LEVELS) or 0) >= BUSY
    for own in trace.levels(role):
        for other in trace.levels(*LEVELS):
            # Series of one answer may begin apart, but end together.
            pairs = zip(reversed(own), reversed(other), strict=False)
            stretches = groupby(mine == 0 and theirs >= BUSY for mine, theirs in pairs)
            if any(sum(samples) >= LASTING for _, samples in stretches):
                return True
    return False


def contradicted(seen: Observations) -> Iterator[Finding]:
    names = []
    for device in (each for each in seen.devices() if not each.gpu.mig):
        smi = _util(device, Tool.SMI)
        for dcgm in (_util(device, Tool.EXPORTER), _util(device, Tool.DCGMI)):
            if smi is None or dcgm is None:
                continue
            if min(smi, dcgm) <= IDLE and max(smi, dcgm) >= BUSY:
                names.append(f"{device.name}, {smi:.0%} against {dcgm:.0%}")
    if names:
        message = (
            f"nvidia-smi and DCGM's GPU_UTIL disagree: {listed(names)}. Readings from different "
            "moments look the same."
        )
        fix = "Read both again under a steady load. If they still differ, restart the exporter."
        yield Passive.PROFILING_STUCK.found(message, "possible", WARNING, fix)


def _util(device: Device, tool: Tool) -> float | None:
    peaks = (trace.peak(Role.UTIL) for run, trace in device.traces.items() if run.tool is tool)
    return max((each for each in peaks if each is not None), default=None)


def capped(seen: Observations) -> Iterator[Finding]:
    found = []
    for gpu in seen.gpus.values():
        levels = [(e, cap, e.peak(Role.ENGINE, Role.SM) or 0) for e, cap in ceilings(gpu).items()]
        if all(peak <= cap * CAP_HIGH for _, cap, peak in levels):
            found += [f"{e.name}, {peak:.3g}" for e, cap, peak in levels if peak >= cap * CAP_LOW]
    if found:
        message = (
            f"A slice peaks at its smallest sibling's size over its own: {listed(found)}. A DCGM "
            "defect is reported to cap a saturated slice there. A partial load looks the same."
        )
        yield Passive.SCALED_TO_SMALLEST_SLICE.found(message, "possible")


def card_share(seen: Observations) -> Iterator[Finding]:
    found = []
    for gpu in seen.gpus.values():
        sizes = {each: size for each in gpu.slices if (size := size_of(each.profile))}
        whole = slices_of(gpu.identity.model)
        peaks = {each: (each.peak(Role.ENGINE, Role.SM) or 0) * whole for each in sizes}
        if all(peaks[each] <= size * CAP_HIGH for each, size in sizes.items()):
            # A 1g that reads its share is too common to mean anything.
            at_share = (e for e, n in sizes.items() if 1 < n < whole and peaks[e] >= n * CAP_LOW)
            found += [f"{each.name}, {peaks[each] / whole:.3g}" for each in at_share]
    if found:
        message = (
            f"A slice peaks at its share of the whole card: {listed(found)}. A saturated slice "
            "should read 1. A partial load looks the same."
        )
        yield Passive.SCALED_TO_WHOLE_GPU.found(message, "possible")


def ceilings(gpu: Gpu) -> dict[Device, float]:
    """What the larger slices of a mixed layout would read at most, under DCGM's defect."""
    factor = factors(each.profile for each in gpu.slices)
    return {
        each: 1 / factor[each.profile] for each in gpu.slices if factor.get(each.profile, 1) > 1
    }


def _lacks_profiling(seen: Observations) -> bool:
    return Clue.NO_PROFILING in seen.clues or bool(_blank(seen) or _absent(seen))


def _profiled(device: Device) -> set[str]:
    return {
        m for m, (low, _) in device.ranges.items() if field_of(m).profiling and not is_blank(low)
    }


def _blank(seen: Observations) -> dict[Device, list[str]]:
    """The first sample is often N/A, and so is a pipe that the GPU lacks, or a slice's parent."""
    found = {}
    slices_read = any(_profiled(each) for each in seen.devices() if each.instance)
    for device in seen.devices():
        blank = [m for m in device.marked(Mark.BLANK) if field_of(m).profiling]
        if not blank or (slices_read and not device.instance):
            continue
        read = _profiled(device)
        never = sorted(set(blank) - read)
        if not read or any(field_of(m).role in (Role.ENGINE, Role.SM) for m in never):
            found[device] = never
    return found


def _absent(seen: Observations) -> list[Gpu]:
    exported = {
        gpu: set().union(*(each.marked(Mark.EXPORTED) for each in gpu.devices.values()))
        for gpu in seen.gpus.values()
    }
    profiled = {
        gpu.identity.node
        for gpu, metrics in exported.items()
        if any(field_of(metric).profiling for metric in metrics)
    }
    return [
        gpu
        for gpu, metrics in exported.items()
        if not seen.excerpt and gpu.identity.node not in profiled
        if len(metrics) >= COMPLETE_FIELDS and any(map(LATE_FIELD.search, metrics))
    ]
