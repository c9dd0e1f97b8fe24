"""What happens to a fleet: maintenance, and faults. Each node's must be drawn in order of time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from benchmarks.trust import tenants
from benchmarks.trust.fleet import NEW_DRIVER, Device, Fleet, Node, Start, cards_of
from benchmarks.trust.tenants import MINUTE

DRAINED_S = 25 * MINUTE
"""How long maintenance keeps a node cordoned. It is back in working order within half of that."""


class Kind(StrEnum):
    STUCK_AT_ZERO = "stuck at zero"
    FROZEN = "frozen"
    SLICE_FROZEN = "one slice frozen"
    PROFILING_ABSENT = "profiling absent"
    ABSENT = "card absent"
    ACTIVE_WITH_NO_POD = "active with no pod"
    OUT_OF_RANGE = "out of range"
    WRONG_POD = "wrong pod labels"
    NO_POD_LABELS = "no pod labels"
    EXPORTER_DOWN = "exporter down"
    NOT_SCRAPED = "not scraped"
    SLICE_AT_ZERO = "one slice at zero"
    DRIFT = "drift"


OF_A_NODE = (Kind.NO_POD_LABELS, Kind.EXPORTER_DOWN, Kind.NOT_SCRAPED)
OF_A_DEVICE = (Kind.SLICE_FROZEN, Kind.ACTIVE_WITH_NO_POD, Kind.SLICE_AT_ZERO, Kind.DRIFT)
SUBTLE = (
    *[Kind.STUCK_AT_ZERO] * 4,
    *[Kind.FROZEN] * 4,
    *[Kind.SLICE_FROZEN] * 4,
    *[Kind.OUT_OF_RANGE] * 2,
    *(Kind.ACTIVE_WITH_NO_POD, Kind.WRONG_POD),
)


@dataclass(frozen=True, eq=False)
class Fault:
    kind: Kind
    devices: list[Device]
    start: float
    end: float
    variant: float
    """From 0 to 1."""


def by_device(faults: Iterable[Fault]) -> dict[Device, list[Fault]]:
    found = defaultdict(list)
    for fault in faults:
        for device in fault.devices:
            found[device].append(fault)
    return found


def restart(random: Random, node: Node, at: float) -> None:
    """The exporter's container restarts, or its pod is replaced."""
    last = node.starts[-1]
    pod, down = last.pod + (random.random() < 0.5), random.uniform(10, 50)
    node.starts.append(last._replace(at=at + down, pod=pod, down=down))


def upgrade_exporter(random: Random, node: Node, at: float) -> None:
    """As a DaemonSet rolls: under the tenants, and with no change to the Node."""
    last, down = node.starts[-1], random.uniform(15, 60)
    node.starts.append(Start(at + down, last.driver, node.pool.upgrade, last.pod + 1, down))


def upgrade(random: Random, node: Node, at: float) -> None:
    """A new driver and exporter, on a drained node."""
    last, down = node.starts[-1], random.uniform(4, 10) * MINUTE
    start = Start(at + MINUTE + down, NEW_DRIVER, node.pool.upgrade, last.pod + 1, down)
    node.starts.append(start)
    _drain(node, at)


def repartition(random: Random, fleet: Fleet, node: Node, at: float) -> None:
    """From mixed sizes to even ones, or the reverse. Some GPU_I_IDs come back as other slices."""
    last, down, old = node.starts[-1], random.uniform(1, 3) * MINUTE, node.devices_at(at)
    node.starts.append(last._replace(at=at + MINUTE + down, pod=last.pod + 1, down=down))
    for each in old:
        each.gone = at + MINUTE
        each.vacate(at, fleet.span[1] + fleet.longest_job)
    layout = (3, 3) if len(set(old[0].layout)) > 1 else (4, 2, 1)
    made = node.partition((layout,), at + MINUTE + down)
    fleet.fill(random, made)
    for each in made:
        each.vacate(-fleet.longest_job + fleet.span[0], at)
    _drain(node, at)


def _drain(node: Node, at: float) -> None:
    node.cordons.append((at, at + DRAINED_S))
    for number, each in enumerate(node.devices):
        each.vacate(at, at + DRAINED_S + 3 * number)


def can_have(node: Node, kind: Kind, at: float) -> bool:
    if kind in (Kind.SLICE_AT_ZERO, Kind.SLICE_FROZEN):
        return all(each.size for each in node.devices_at(at))
    return node.has_kube_state or kind is not Kind.WRONG_POD


def fail(random: Random, node: Node, kind: Kind, start: float, end: float) -> Fault:
    """A restart of the exporter ends it."""
    devices = node.devices_at(start)
    if kind in OF_A_DEVICE:
        devices = [random.choice(devices)]
    elif kind not in OF_A_NODE and (kind is Kind.WRONG_POD or random.random() < 0.85):
        devices = random.choice(cards_of(devices))
    devices = _with_their_tenants(random, devices, kind, start, end)
    restart(random, node, end)
    return Fault(kind, devices, start, end, random.random())


def fail_every_card(random: Random, node: Node, at: float, end: float) -> list[Fault]:
    """Each within ten minutes of `at`, in one of the ways that are hard to see."""
    faults = []
    for card in cards_of(node.devices_at(at)):
        kind, start = random.choice(SUBTLE), at + random.uniform(0, 10 * MINUTE)
        kind = kind if can_have(node, kind, at) else Kind.FROZEN
        devices = [random.choice(card)] if kind in OF_A_DEVICE else card
        devices = _with_their_tenants(random, devices, kind, start, end)
        faults.append(Fault(kind, devices, start, end, random.random()))
    restart(random, node, end)
    return faults


def _with_their_tenants(
    random: Random, devices: list[Device], kind: Kind, start: float, end: float
) -> list[Device]:
    """Gives them the tenants that the fault needs, and returns those that can have it."""
    if kind is Kind.ACTIVE_WITH_NO_POD:
        devices[0].vacate(start, end + MINUTE)
    if kind is Kind.WRONG_POD:
        # The exporter goes on naming pods that have ended, while others have their devices.
        devices = [each for each in devices if each.job_at(start - MINUTE) and each.job_at(start)]
        for each in devices:
            each.vacate(start + 1, end + MINUTE)
            each.jobs.append(tenants.job(random, start + 5, end + 50))
            each.jobs.sort(key=lambda job: job.start)
    return devices
