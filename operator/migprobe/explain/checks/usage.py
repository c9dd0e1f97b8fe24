"""Is what is held also used?"""

from collections import Counter
from collections.abc import Iterator

from migprobe.dcgm.fields import Role
from migprobe.dcgm.thresholds import FULL, HOLLOW_SM, IDLE
from migprobe.explain.observations import Device, Mark, Observations, Trace
from migprobe.explain.reasons import Finding, Passive
from migprobe.explain.wording import counted, listed

HELD_MIB, HELD_BY_A_PROCESS_MIB, HELD_ON_A_DESKTOP_MIB = 800, 500, 4096
"""Less may be the driver's own, a bare context, or the screen's."""
PIN = (
    "Start the job with CUDA_VISIBLE_DEVICES=0, or ask for one GPU, which frees the others. If it "
    "should use them all, find out what it waits for: memory alone is no work."
)


def activity(device: Device) -> float | None:
    """Under MIG, GPU_UTIL is absent or a constant 0. A busy pipe can only disprove idleness."""
    peak = device.peak(Role.ENGINE, Role.SM, *[Role.UTIL] * (not device.gpu.mig))
    return None if peak is None else max(peak, device.peak(Role.PIPE) or 0)


def holds_memory(device: Device) -> bool:
    least = HELD_ON_A_DESKTOP_MIB if device.marked(Mark.GRAPHICS_PID) else HELD_MIB
    least = HELD_BY_A_PROCESS_MIB if device.marked(Mark.COMPUTE_PID) else least
    return (device.peak(Role.MEMORY_USED) or 0) >= least


def idle(seen: Observations) -> Iterator[Finding]:
    held = [each for each in seen.devices() if each.marked(Mark.POD) or holds_memory(each)]
    found = [each for each in held if (level := activity(each)) is not None and level <= IDLE]
    if not found:
        return
    message = (
        f"{counted(len(found), 'device')} held, with no activity when sampled: "
        f"{listed(map(_holding, found))}."
    )
    pids = Counter(pid for each in found for pid in each.marked(Mark.COMPUTE_PID))
    busy_pids = {pid for e in set(held) - set(found) for pid in e.marked(Mark.COMPUTE_PID)}
    if spread := [pid for pid, devices in pids.most_common() if devices > 1 or pid in busy_pids]:
        message += f" Process {spread[0]} has spread itself over several GPUs."
        yield Passive.ALLOCATED_BUT_IDLE.found(message, fix=PIN)
    elif not pids and _looks_like_one_job(seen, held, found):
        message += " The likely cause is one job that spread itself over all visible GPUs."
        yield Passive.ALLOCATED_BUT_IDLE.found(message, "likely", fix=PIN)
    else:
        yield Passive.ALLOCATED_BUT_IDLE.found(message)


def _holding(device: Device) -> str:
    memory = f"{device.peak(Role.MEMORY_USED):,.0f} MiB" if holds_memory(device) else ""
    return ", ".join(filter(None, (device.name, memory, *sorted(device.marked(Mark.POD))[:2])))


def _looks_like_one_job(seen: Observations, held: list[Device], found: list[Device]) -> bool:
    """Every GPU of one machine holds memory, and at most one of them works."""
    nodes = {gpu.identity.node for gpu in seen.gpus.values()}
    pods = {pod for each in held for pod in each.marked(Mark.POD)}
    everywhere = len(held) == len(seen.gpus) and all(not e.instance for e in held)
    one_owner = len(nodes) == 1 and len(pods) <= 1
    quiet = len(found) >= max(2, len(held) - 1)
    return everywhere and one_owner and quiet and all(map(holds_memory, held))


def hollow(seen: Observations) -> Iterator[Finding]:
    found = [each for each in seen.devices() if _is_hollow(each)]
    together = [each for each in found if any(map(_is_hollow, each.traces.values()))]
    said = "A kernel is always running, but on few of the SMs"
    if together:
        yield Passive.HOLLOW_LOAD.found(f"{said}: {listed(map(_load, together))}.")
    if apart := set(found) - set(together):
        names = listed(_load(each) for each in found if each in apart)
        message = f"{said}: {names}. The two readings may be from different moments."
        yield Passive.HOLLOW_LOAD.found(message, "likely")


def _is_hollow(readings: Device | Trace) -> bool:
    """Any kernel keeps some SM active, so exactly 0 is another moment, or a stuck series."""
    return (
        0 < (readings.peak(Role.SM) or 0) <= HOLLOW_SM
        and (readings.peak(Role.UTIL, Role.ENGINE) or 0) >= FULL
        and readings.peak(Role.ENGINE) != 0
    )


def _load(device: Device) -> str:
    busy, sm = device.peak(Role.UTIL, Role.ENGINE), device.peak(Role.SM)
    return f"{device.name}, {busy:.0%} busy with SM activity {sm:.1%}"


def shared(seen: Observations) -> Iterator[Finding]:
    names = [
        f"{each.name}, {' and '.join(sorted(pods)[:3])}"
        for each in seen.devices()
        if (pods := each.marked(Mark.SHARED_BY))
    ]
    if names:
        yield Passive.SHARED_DEVICE.found(f"Several pods are on one device: {listed(names)}.")
