"""Is it the device that was asked for, and was it free to run?"""

import re
from collections.abc import Iterator

from migprobe.api.burner import Instance, Phase
from migprobe.api.findings import Reason
from migprobe.api.spec import DRA
from migprobe.judge.case import Case
from migprobe.judge.found import Found, found

PROFILE = re.compile(
    rf"(?:nvidia\.com/|{DRA})mig-(?:(?P<compute>\d+)c\.)?(?P<slices>\d+)g(?:\.(?P<gb>\d+)gb)?"
)
# Usable memory is up to 12% below a profile's name, and two profiles of one size differ twofold.
MEMORY_FACTOR = 1.4
LASTING_SHARE = 0.2
"""A slowdown in fewer samples is only a warning: NVML also shows one while a clock changes."""
# Shares of the rated clock. A healthy T4 at its power cap can fall to 0.37.
UNHARMED, CRAWLING = 0.9, 0.35


def only_its_device_is_visible(case: Case) -> Found | None:
    if case.device.visible_devices == 1 or case.evidence.is_local:
        return None
    return found(
        Reason.EXTRA_DEVICES_VISIBLE, visible=case.device.visible_devices, device=case.device_name
    )


def device_is_the_one_requested(case: Case) -> Found | None:
    resource, instance = case.evidence.resource, case.device.instance
    if _matches(resource, instance):
        return None
    return found(Reason.WRONG_DEVICE, resource=resource, instance=instance, device=case.device_name)


def instance_is_undivided(case: Case) -> Found | None:
    instance = case.device.instance
    if instance is None or instance.compute_slices == instance.slices:
        return None
    return found(
        Reason.SHARED_DEVICE, "compute_instance", instance=instance, device=case.device_name
    )


def clocks_were_not_held_down(case: Case) -> Found | None:
    rated = case.device.max_clock_mhz or 0
    slowdowns = [each for phase in case.report.phases for each in _slowdowns(phase, rated)]
    if not slowdowns:
        return None
    is_fault, share, event, phase = max(slowdowns, key=lambda each: each[:2])
    variant = "" if is_fault else "mild"
    return found(Reason.THROTTLED, variant, event=event, share=share, phase=phase, rated=rated)


CHECKS = (
    only_its_device_is_visible,
    device_is_the_one_requested,
    clocks_were_not_held_down,
    instance_is_undivided,
)


def _slowdowns(phase: Phase, rated_mhz: int) -> Iterator[tuple[bool, float, str, Phase]]:
    """For each: whether it is a fault, the share of the time that it lasted, and its name."""
    if phase.clock_mhz < CRAWLING * rated_mhz:
        yield False, 0, "", phase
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
            yield harmful and share >= LASTING_SHARE, share, name, phase


def _matches(resource: str, instance: Instance | None) -> bool:
    profile = PROFILE.match(resource)
    if instance is None:
        return profile is None
    if profile is None:
        # The single strategy offers any MIG device as nvidia.com/gpu. DRA offers none as a GPU.
        return instance.compute_slices == instance.slices or not resource.startswith(DRA)
    gib = instance.memory_mib / 1024
    # Not int(), which refuses thousands of digits.
    asked = float(profile["compute"] or profile["slices"]), float(profile["slices"])
    gb = profile["gb"]
    memory_fits = not gb or gib / MEMORY_FACTOR < float(gb) < gib * MEMORY_FACTOR
    return asked == (instance.compute_slices, instance.slices) and memory_fits
