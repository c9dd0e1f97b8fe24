"""Is it the device that was asked for, and was it free to run?"""

import re
from collections.abc import Iterator

from migprobe.api.burner import Instance, Phase
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.api.spec import DRA
from migprobe.judge.case import Case, error, finding

PROFILE = re.compile(
    rf"(?:nvidia\.com/|{DRA})mig-(?:(?P<compute>\d+)c\.)?(?P<slices>\d+)g(?:\.(?P<gb>\d+)gb)?"
)
# Usable memory is up to 12% below a profile's name, and two profiles of one size differ twofold.
MEMORY_FACTOR = 1.4
LASTING_SHARE = 0.2
"""A slowdown in fewer samples is only a warning: NVML also shows one while a clock changes."""
# Shares of the rated clock. A healthy T4 at its power cap can fall to 0.37.
UNHARMED, CRAWLING = 0.9, 0.35


def only_its_device_is_visible(case: Case) -> Finding | None:
    if case.device.visible_devices == 1:
        return None
    return finding(
        Reason.EXTRA_DEVICES_VISIBLE,
        Severity.WARNING,
        f"The pod asked for one device and sees {case.device.visible_devices}. It loaded "
        f"{case.device_name}, which may not be the one that it was allocated.",
        "Other pods can probably reach their neighbours' devices too. Check that nothing sets "
        "NVIDIA_VISIBLE_DEVICES=all for them, and the device plugin's list strategy.",
    )


def device_is_the_one_requested(case: Case) -> Finding | None:
    given = _difference(case.evidence.resource, case.device.instance)
    if given is None:
        return None
    return error(
        Reason.WRONG_DEVICE,
        f"The pod asked for {case.evidence.resource} and got {given}: {case.device_name}.",
        "Compare `nvidia-smi -L` on the node with what it offers, and restart the device plugin "
        "if the MIG layout changed after it started.",
    )


def instance_is_undivided(case: Case) -> Finding | None:
    instance = case.device.instance
    if instance is None or instance.compute_slices == instance.slices:
        return None
    return error(
        Reason.SHARED_DEVICE,
        f"The burner had {_part(instance)}: {case.device_name}. The exporter reports that GPU "
        "instance as a whole, with its other compute instances.",
        "Probe a MIG device that is a whole GPU instance: its profile has no `c`, as in 3g.40gb.",
    )


def clocks_were_not_held_down(case: Case) -> Finding | None:
    rated = case.device.max_clock_mhz or 0
    slowdowns = [each for phase in case.report.phases for each in _slowdowns(phase, rated)]
    if not slowdowns:
        return None
    is_fault, _, what, phase = max(slowdowns, key=lambda each: each[:2])
    return finding(
        Reason.THROTTLED,
        Severity.ERROR if is_fault else Severity.WARNING,
        f"The GPU {what} at {phase.level:.0%} load: its SMs ran at {phase.clock_mhz} MHz"
        + (f" of {rated}." if rated else "."),
        "Check the server's cooling, its power supply and the GPU's limits, with `nvidia-smi -q -d "
        "PERFORMANCE,TEMPERATURE,POWER` on the node. A slowdown affects every slice of this GPU.",
    )


def _slowdowns(phase: Phase, rated_mhz: int) -> Iterator[tuple[bool, float, str, Phase]]:
    """Each with whether it is a fault, and the share of the time that it lasted."""
    if phase.clock_mhz < CRAWLING * rated_mhz:
        yield False, 0, "was far below its rated clock", phase
    if (events := phase.clock_events) is None:
        return
    fell = not rated_mhz or phase.clock_mhz < UNHARMED * rated_mhz
    # The last is also set along with either of the first two.
    for name, share, harmful in (
        ("hardware thermal slowdown", events.hardware_thermal, True),
        ("power brake", events.power_brake, True),
        ("software thermal slowdown", events.software_thermal, fell),
        ("hardware slowdown", events.hardware_slowdown, True),
    ):
        if share:
            what = f"was in {name} for {share:.0%} of the time"
            yield harmful and share >= LASTING_SHARE, share, what, phase


def _difference(resource: str, instance: Instance | None) -> str | None:
    profile = PROFILE.match(resource)
    if instance is None:
        return "a whole GPU" if profile else None
    part = _part(instance) if instance.compute_slices != instance.slices else None
    if profile is None:
        # The single strategy offers any MIG device as nvidia.com/gpu. DRA offers none as a GPU.
        return part if resource.startswith(DRA) else None
    gib = instance.memory_mib / 1024
    # Not int(), which refuses thousands of digits.
    asked = float(profile["compute"] or profile["slices"]), float(profile["slices"])
    gb = profile["gb"]
    memory_fits = not gb or gib / MEMORY_FACTOR < float(gb) < gib * MEMORY_FACTOR
    if asked == (instance.compute_slices, instance.slices) and memory_fits:
        return None
    return part or f"a {instance.slices}g instance with {gib:.1f} GiB"


def _part(instance: Instance) -> str:
    return f"only {instance.compute_slices}c of a {instance.slices}g instance"
