"""What a check finds wrong with devices. `audit` words it, and the watch hands it on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from migprobe.api.findings import PassiveFinding, Reason, Subject, Subjects, passive_finding
from migprobe.audit.devices import Device
from migprobe.audit.fleet import subject_named
from migprobe.dcgm.labels import DeviceKey
from migprobe.trust.observation import Symptom

WRONG, IN_DOUBT, USABLE = True, False, None
CANNOT_TELL = "cannot_tell"
"""The variant of a doubt that takes trust away, and is no finding of the audit."""


class Flag(NamedTuple):
    reason: Reason
    variant: str
    is_certain: bool | None
    """WRONG, IN_DOUBT or USABLE, which is what it makes of the devices' numbers."""
    devices: Sequence[Device]
    """The first is the one that shows it."""
    value: float = 0
    of_card: bool = False
    node: str = ""
    """Set if it is about a whole node."""

    @property
    def subject(self) -> Subject:
        if self.node:
            return subject_named({"node": self.node}, self.value)
        key, card, profile, *_ = self.devices[0]
        labels = {"node": card.node, "UUID": card.uuid, "gpu": card.position}
        if not self.of_card:
            labels |= {"GPU_I_ID": key.instance, "GPU_I_PROFILE": profile}
        return subject_named({name: text for name, text in labels.items() if text}, self.value)

    @property
    def symptom(self) -> Symptom | None:
        return None if self.is_certain is None else Symptom(self.reason, self.is_certain)


def worst(flags: Iterable[Flag]) -> dict[DeviceKey, Flag]:
    """For each device whose number is wrong or in doubt, the first of its most certain flags."""
    ranked = sorted((e for e in flags if e.symptom), key=lambda each: not each.is_certain)
    return {device.key: flag for flag in reversed(ranked) for device in flag.devices}


def findings_of(flags: Iterable[Flag]) -> Iterator[PassiveFinding]:
    """One finding for each reason and variant."""
    alike = defaultdict(list)
    for flag in flags:
        alike[flag.reason, flag.variant].append(flag.subject)
    for (reason, variant), subjects in alike.items():
        ranked = sorted(subjects, key=lambda each: (-each.value, each.name))
        facts = {"subjects": Subjects.of(ranked), "profile": ranked[0].detail}
        yield passive_finding(reason, variant, **facts)
