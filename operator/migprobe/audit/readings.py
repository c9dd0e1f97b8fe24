"""What the checks of single devices read: a little of all devices, and more of the suspects."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from migprobe.audit.devices import WORKLOAD, Cards, Device, ask_of_cards
from migprobe.audit.fleet import COUNT, LAST, LEAST, PEAK, value_of
from migprobe.audit.targets import Targets
from migprobe.dcgm.fields import Role
from migprobe.dcgm.labels import DeviceKey
from migprobe.dcgm.queries import DEVICE, GPU, TARGET
from migprobe.dcgm.thresholds import NO_CONTEXT_MIB
from migprobe.dcgm.units import LOWEST_BLANK

Numbers = dict[DeviceKey, float]
NO_VALUE = LOWEST_BLANK / 100
"""The lowest marker for no value, once a percentage has been made a ratio."""
FEW_CARDS = 400
"""For more, it costs less to read the whole fleet than to name each."""
SPREAD = "max_over_time({0}) - min_over_time({0})"
K = TypeVar("K")


class Range(NamedTuple):
    low: float
    high: float

    @property
    def swing(self) -> float:
        return self.high - self.low


def ranges(read: Callable[[str], Mapping[K, float]]) -> dict[K, Range]:
    """Over all of a device's series, since each pod begins new ones. Those with a blank have none.

    `read` takes a function such as PEAK.
    """
    high, negated = read(PEAK), read(f"-{LEAST}")
    return {
        key: Range(-negated[key], high[key])
        for key in negated
        if high.get(key, NO_VALUE) < NO_VALUE
    }


class Readings:
    def __init__(self, targets: Targets, cards: Cards, longest: int = 0) -> None:
        """`longest` is a window beyond the fleet's, in which evidence of a fault still counts."""
        self.targets, self.cards = targets, cards
        self.devices = [e for devices in cards.values() for e in devices if e.missed is None]
        # Windows end at the newest sample, or a store that is behind would cut them short.
        times = (*(each.seen for each in self.devices), *targets.tried.values())
        self.fleet = fleet = targets.fleet.at(max(times, default=targets.fleet.now))
        self.windows = sorted({fleet.brief, *fleet.windows, max(longest, fleet.seconds)})

    @property
    def inner(self) -> tuple[int, int]:
        """The length and the age of the brief window's middle, which all fields' timers cover."""
        return self.fleet.brief - self.fleet.lag * 3 // 2, self.fleet.lag

    def read(
        self,
        function: str,
        metrics: Sequence[str],
        devices: Collection[Device],
        seconds: int = 0,
        ago: int = 0,
    ) -> Numbers:
        """The result for these devices and their siblings, by default over the brief window."""
        fleet = self.fleet

        def query(*matchers: str) -> str:
            window = seconds or fleet.brief
            return fleet.over_time(
                function, metrics, *matchers, by=DEVICE, seconds=window, ago=ago, blanks=True
            )

        if not metrics:
            return {}
        rows = ask_of_cards(fleet, query, devices)
        if len(devices) == len(self.devices) and len(self.cards) > FEW_CARDS:
            rows = fleet.ask_in_parts(query, len(devices))
        return {DeviceKey.of(row.metric): value_of(row) for row in rows}

    def of_cards(
        self,
        function: str,
        metrics: Sequence[str],
        devices: Collection[Device],
        seconds: int = 0,
        ago: int = 0,
    ) -> dict[str, float]:
        """The highest result on each of their GPUs, by its UUID."""
        highest: dict[str, float] = {}
        for (uuid, _), value in self.read(function, metrics, devices, seconds, ago).items():
            highest[uuid] = max(value, highest.get(uuid, value))
        return highest

    def power(self, devices: Collection[Device], seconds: int, ago: int = 0) -> dict[str, Range]:
        """That of each of their GPUs, by its UUID."""
        return ranges(lambda each: self.of_cards(each, self.fleet.power, devices, seconds, ago))

    def other_fields_move(
        self, devices: Collection[Device], seconds: int = 0
    ) -> dict[DeviceKey, bool]:
        """Whether SM, tensor or DRAM activity has changed, for each that has such a field."""
        spreads = self.read(SPREAD, self.fleet.metrics(Role.PIPE, Role.SM), devices, seconds)
        return {key: spread != 0 for key, spread in spreads.items()}

    @cached_property
    def _least(self) -> tuple[dict[str, Role], Numbers]:
        roles: dict[str, Role] = {}
        least: Numbers = {}
        left = self.devices
        for role in (Role.ENGINE, Role.SM, Role.UTIL):
            negated = self.read(f"-{LEAST}", self.fleet.metrics(role), left)
            found = {
                e.key: -negated[e.key] for e in left if -negated.get(e.key, -NO_VALUE) < NO_VALUE
            }
            least |= found
            roles |= dict.fromkeys((key.uuid for key in found), role)
            left = [each for each in left if each.key.uuid not in roles]
        return roles, least

    @property
    def roles(self) -> dict[str, Role]:
        """What tells each GPU's activity: the engine, or else the SMs, or else GPU_UTIL."""
        return self._least[0]

    @property
    def least(self) -> Numbers:
        """The lowest activity in the brief window, of each device that had a value."""
        return self._least[1]

    @cached_property
    def peak(self) -> Numbers:
        """The highest, of each device that had no blank."""
        peak = self.activity(PEAK, self.devices)
        return {key: peak[key] for key in self.least if peak.get(key, NO_VALUE) < NO_VALUE}

    def activity(
        self, function: str, devices: Iterable[Device], seconds: int = 0, ago: int = 0
    ) -> Numbers:
        found: Numbers = {}
        for role, some in self._by_role(devices).items():
            numbers = self.read(function, self.fleet.metrics(role), some, seconds, ago)
            found |= {key: v for key, v in numbers.items() if self.roles.get(key.uuid) is role}
        return found

    def throughout(
        self, devices: Collection[Device], metrics: Sequence[str] | None = None
    ) -> list[Device]:
        """Those with samples at both ends of the brief window, by default of their activity."""
        lag = self.fleet.lag
        for ago in (0, self.fleet.brief - lag):
            if metrics is None:
                sampled = self.activity(COUNT, devices, lag, ago)
            else:
                sampled = self.read(COUNT, metrics, devices, lag, ago)
            devices = [each for each in devices if each.key in sampled]
        return list(devices)

    def have_a_context(self, devices: Collection[Device]) -> dict[DeviceKey, bool]:
        """Whether each held memory in the brief window, where the series tell."""
        memory = self.read(PEAK, self.fleet.metrics(Role.MEMORY_USED), devices)
        return {key: not used < NO_CONTEXT_MIB for key, used in memory.items()}

    def pods(
        self, devices: Collection[Device], seconds: int, ago: int = 0
    ) -> dict[DeviceKey, set[str]]:
        """The workloads that the series of these devices named in that window."""
        fleet, by = self.fleet, f"{DEVICE}, {TARGET}, {WORKLOAD}"

        def query(cards: str) -> str:
            return fleet.over_time(COUNT, fleet.levels, cards, by=by, seconds=seconds, ago=ago)

        pods = defaultdict(set)
        for row in ask_of_cards(fleet, query, devices):
            if workload := self.targets.source_of(row.metric)[1]:
                pods[DeviceKey.of(row.metric)].add(workload[1])
        return pods

    @cached_property
    def scraped(self) -> dict[str, bool]:
        """The nodes that have a target, and whether one of those answered in the brief window."""
        fleet, targets = self.fleet, self.targets
        nodes = {devices[0].card.target: devices[0].card.node for devices in self.cards.values()}
        answered = targets.numbers(lambda own: f"max_over_time(up{own}[{fleet.brief}s])")
        # A new target fails until its exporter has started.
        earlier = targets.numbers(lambda own: f"up{own} offset {fleet.brief - fleet.lag}s")
        scraped: dict[str, bool] = {}
        for target, tried in targets.tried.items():
            is_up = bool(answered.get(target))
            if tried >= fleet.now - fleet.lag and (is_up or target in earlier):
                node = nodes.get(target) or targets.node_of(target) or target.instance
                scraped[node] = is_up or scraped.get(node, False)
        return scraped

    @cached_property
    def names_pods(self) -> bool:
        """Without a pod anywhere, this may not be Kubernetes."""
        return any(each.pods for each in self.devices)

    def steps_above(
        self, limit: float, metrics: Sequence[str], devices: Collection[Device], seconds: int
    ) -> dict[str, int]:
        """For each GPU, the steps in which it had activity series, and `metrics` were higher."""
        fleet, steps = self.fleet, {}

        def query(role: Role, cards: str) -> str:
            other, activity = (
                fleet.over_time(LAST, each, cards, by=GPU, seconds=2 * fleet.step)
                for each in (metrics, fleet.metrics(role))
            )
            # The other fields follow a new load at once, and activity later.
            window = f"[{seconds - fleet.lag}s:{fleet.step}s] offset {fleet.lag}s"
            return f"count_over_time(({other} > {limit} and {activity}){window})"

        peak = self.of_cards(PEAK, metrics, devices, seconds)
        suspects = (each for each in devices if peak.get(each.key.uuid, 0) > limit)
        for role, some in self._by_role(suspects).items():
            for row in ask_of_cards(fleet, partial(query, role), some):
                steps[DeviceKey.of(row.metric).uuid] = int(value_of(row))
        return steps

    def _by_role(self, devices: Iterable[Device]) -> dict[Role, list[Device]]:
        by_role = defaultdict(list)
        for device in devices:
            if role := self.roles.get(device.key.uuid):
                by_role[role].append(device)
        return by_role
