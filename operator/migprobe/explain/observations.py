"""The one model that every reader fills, and every check reads."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from migprobe.api.findings import Subject, Subjects
from migprobe.dcgm.fields import GPU_UTIL, GPU_UTIL_RATIO, Role, field_of, slowdowns_in
from migprobe.dcgm.units import LOWEST_BLANK, is_blank, known_scale
from migprobe.explain.identity import Identity


class Clue(Enum):
    """What a log or the driver's parameters say, of no device in particular."""

    NO_PROFILING = auto()
    NO_PRIVILEGE = auto()
    UNSUPPORTED = auto()
    ADMIN_ONLY = auto()
    ADMIN_ONLY_ASKED = auto()
    OPEN_TO_ALL = auto()
    NO_POD_MAPPING = auto()
    XID = auto()
    DRIVER_ERROR = auto()
    DCGM_FAILED = auto()
    DCGM_ERROR = auto()
    LOG = auto()
    UNNAMED_COLUMNS = auto()
    EMPTY_ANSWER = auto()
    UNKNOWN_UNIT = auto()


class Mark(IntEnum):
    """What was seen of a device, other than a number."""

    POD = auto()
    POD_LABEL = auto()
    SHARED_BY = auto()
    DUPLICATED = auto()
    EXPORTED = auto()
    """The metrics that the exporter has for it, with or without a value."""
    BLANK = auto()
    XID = auto()
    SLOWDOWN = auto()
    COMPUTE_PID = auto()
    GRAPHICS_PID = auto()
    ERROR = auto()


class Tool(IntEnum):
    SMI = auto()
    DCGMI = auto()
    EXPORTER = auto()


class Invocation(NamedTuple):
    """One tool's output, in one file and after one command. Two may be hours apart."""

    tool: Tool
    number: int


class Trace(dict[str, "array[float]"]):
    """One invocation's samples of each activity, in order. A blank is NaN."""

    __slots__ = ()

    def levels(self, *roles: Role) -> list[list[float]]:
        """The samples of each metric in these roles, as ratios."""
        return [
            [value / its.unit for value in values]
            for metric, values in self.items()
            if (its := field_of(metric)).role in roles
        ]

    def peak(self, *roles: Role) -> float | None:
        read = (e for levels in self.levels(*roles) for e in levels if not math.isnan(e))
        return max(read, default=None)


@dataclass(slots=True, eq=False)
class Device:
    """A whole GPU, or one GPU instance."""

    gpu: "Gpu" = field(repr=False)
    instance: str = ""
    """NVML's id. A tool that numbers slices in its own way puts a word before the number."""
    profile: str = ""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and the highest value of each metric."""
    marks: defaultdict[Mark, set[str]] = field(default_factory=lambda: defaultdict(set))
    traces: dict[Invocation, Trace] = field(default_factory=dict)
    _peaks: dict[Role, float] | None = None

    def record_activity(self, metric: str, value: float | None, invocation: Invocation) -> None:
        """Records a value, and keeps its order and origin, which a peak hides."""
        self.record(metric, value)
        if invocation not in self.traces:
            self.traces[invocation] = Trace()
        samples = self.traces[invocation].setdefault(metric, array("d"))
        samples.append(math.nan if value is None or is_blank(value) else value)

    def record(self, metric: str, value: float | None) -> None:
        if value is None or math.isnan(value):
            self.marks[Mark.BLANK].add(metric)
            return
        known = self.ranges.get(metric)
        self.ranges[metric] = (
            (min(known[0], value), max(known[1], value)) if known else (value, value)
        )
        self._peaks = None

    def record_event(self, metric: str, value: float | None) -> None:
        """Records a value of a field that may hold an Xid or a mask of clock events."""
        self.record(metric, value)
        if value and 0 < value < LOWEST_BLANK:
            role = field_of(metric).role
            if role is Role.XID:
                self.marks[Mark.XID].add(f"{value:g}")
            elif role is Role.CLOCK_EVENTS:
                self.marks[Mark.SLOWDOWN] |= slowdowns_in(int(value))

    def forget(self, metric: str) -> None:
        self.ranges.pop(metric, None)
        for trace in self.traces.values():
            trace.pop(metric, None)
        self._peaks = None

    def rename(self, old: str, new: str) -> None:
        for value in self.ranges.get(old, ()):
            self.record(new, value)
        for trace in self.traces.values():
            if old in trace:
                trace.setdefault(new, trace[old])
        self.forget(old)

    def marked(self, mark: Mark) -> set[str]:
        return self.marks.get(mark) or set()

    def peak(self, *roles: Role) -> float | None:
        """The highest reading, as a ratio or in MiB."""
        if (peaks := self._peaks) is None:
            peaks = self._peaks = {}
            for metric, (_, high) in self.ranges.items():
                if (its := field_of(metric)).role is not Role.OTHER and not is_blank(high):
                    peaks[its.role] = max(high / its.unit, peaks.get(its.role, -math.inf))
        found = [peaks[role] for role in roles if role in peaks]
        return max(found) if found else None

    @property
    def name(self) -> str:
        known = self.gpu.identity
        short = known.number or known.uuid[:12].removeprefix("gpu-") or known.bus
        words = [known.node, f"GPU {short}" if short else "" if self.instance else "the GPU"]
        words += [f"slice {self.instance}" * bool(self.instance)]
        return " ".join(filter(None, [*words, self.profile and f"({self.profile})"]))

    def subject(self, value: float = 0, detail: str = "") -> Subject:
        uuid, instance = self.gpu.identity.uuid, self.instance if self.instance.isdigit() else None
        return Subject(
            name=self.name, uuid=uuid or None, instance=instance, value=value, detail=detail
        )


@dataclass(slots=True, eq=False)
class Gpu:
    identity: Identity
    distinct: bool
    """False if it may be several GPUs, or one that is counted already."""
    mig: bool = False
    layout_shown: bool = False
    """The input would show its slices, if it had any."""
    devices: dict[str, Device] = field(default_factory=dict)

    def device(self, instance: str = "") -> Device:
        if instance not in self.devices:
            self.devices[instance] = Device(self, instance)
            self.mig |= bool(instance)
        return self.devices[instance]

    @property
    def slices(self) -> list[Device]:
        return [each for each in self.devices.values() if each.instance]

    def subject(self) -> Subject:
        return next(iter(self.devices.values())).subject()

    def merge(self, other: "Gpu") -> None:
        self.identity = self.identity.filled_from(other.identity)
        self.mig |= other.mig
        self.layout_shown |= other.layout_shown
        for theirs in other.devices.values():
            mine = self.device(theirs.instance)
            mine.profile = mine.profile or theirs.profile
            for metric, ends in theirs.ranges.items():
                for value in ends:
                    mine.record(metric, value)
            for invocation, trace in theirs.traces.items():
                for metric, values in trace.items():
                    mine.traces.setdefault(invocation, Trace()).setdefault(
                        metric, array("d")
                    ).extend(values)
            for mark, texts in theirs.marks.items():
                mine.marks[mark] |= texts


@dataclass
class Observations:
    gpus: dict[Identity, Gpu] = field(default_factory=dict)
    clues: dict[Clue, list[str]] = field(default_factory=dict)
    """The first lines that gave each clue."""
    excerpt: bool = False
    """Lines were left out, so an absence proves nothing."""
    mentions: int = 0
    """A count of the things that were understood."""
    invocations: int = 0
    """A count of the files and the commands."""

    def invocation_of(self, tool: Tool) -> Invocation:
        return Invocation(tool, self.invocations)

    def gpu(self, identity: Identity) -> Gpu:
        self.mentions += 1
        if identity not in self.gpus:
            self.gpus[identity] = Gpu(identity, distinct=identity.tells_apart)
        return self.gpus[identity]

    def unnumbered_gpu(self, model: str = "") -> Gpu:
        """The GPU of a row that names none. A second row may be another GPU, or a later time."""
        first = Identity(model=model) not in self.gpus
        gpu = self.gpu(Identity(model=model))
        gpu.distinct = first
        return gpu

    def note(self, clue: Clue, text: str = "") -> None:
        self.mentions += 1
        texts = self.clues.setdefault(clue, [])
        if len(texts) < 5 and text not in texts:
            texts.append(text)

    def devices(self) -> Iterator[Device]:
        return (device for gpu in self.gpus.values() for device in gpu.devices.values())

    def marked(self, mark: Mark) -> Subjects | None:
        """The devices with that mark, each with its first few texts as the detail."""
        texts = ((each, sorted(each.marked(mark))[:4]) for each in self.devices())
        return Subjects.of(each.subject(detail=" and ".join(its)) for each, its in texts if its)

    def finish(self) -> None:
        """Once all is read: joins the mentions of each GPU, and decides GPU_UTIL_RATIO's unit."""
        self.gpus = {gpu.identity: gpu for gpu in _joined(list(self.gpus.values()))}
        by_node: defaultdict[str, list[Device]] = defaultdict(list)
        for each in self.devices():
            by_node[each.gpu.identity.node].append(each)
        for devices in by_node.values():
            self._decide_the_unit(devices)

    def _decide_the_unit(self, devices: list[Device]) -> None:
        """Renames or drops one exporter's GPU_UTIL_RATIO, unless that is a ratio."""
        traces = (trace for each in devices for trace in each.traces.values())
        values = (value for trace in traces for value in trace.get(GPU_UTIL_RATIO, ()))
        names = (name for each in devices for name in each.marked(Mark.EXPORTED))
        scale = known_scale(GPU_UTIL_RATIO, values, names)
        for each in (each for each in devices if GPU_UTIL_RATIO in each.ranges):
            if scale == field_of(GPU_UTIL).unit:
                each.rename(GPU_UTIL_RATIO, GPU_UTIL)
            elif scale is None and 1 in each.ranges[GPU_UTIL_RATIO]:
                each.forget(GPU_UTIL_RATIO)
                self.note(Clue.UNKNOWN_UNIT)

    def gpu_count(self) -> int | None:
        gpus = [gpu for gpu in self.gpus.values() if gpu.distinct]
        return sum(gpu.identity.tells_apart for gpu in gpus) or len(gpus) or None

    def slice_count(self) -> int | None:
        # Two tools may list the same slices under different numbers.
        totals = Counter[bool]()
        for gpu in self.gpus.values():
            numberings = Counter(each.instance.rpartition(" ")[0] for each in gpu.slices)
            totals[gpu.distinct] += max(numberings.values(), default=0)
        if totals.total():
            return max(totals.values())
        whole = (
            gpu.layout_shown or any(e.peak(Role.UTIL) is not None for e in gpu.devices.values())
            for gpu in self.gpus.values()
        )
        return 0 if self.gpus and all(whole) else None


def _joined(gpus: list[Gpu]) -> list[Gpu]:
    """Merges the mentions of each GPU. The best known go first, so file order does not matter."""
    by_uuid: dict[str, Gpu] = {}
    by_node: defaultdict[str, list[Gpu]] = defaultdict(list)
    kept: list[Gpu] = []
    for gpu in sorted(gpus, key=lambda g: (not g.identity.real_uuid, g.identity.count(""))):
        known = gpu.identity
        if uuid := known.real_uuid:
            near = [by_uuid[uuid]] if uuid in by_uuid else []
            by_uuid.setdefault(uuid, gpu)
        else:
            near = by_node[known.node] + by_node[""] if known.node else kept
        same = [each for each in near if each.identity.matches(known)]
        if len(same) == 1:
            same[0].merge(gpu)
        else:
            gpu.distinct &= not same
            kept.append(gpu)
            by_node[known.node].append(gpu)
    return kept
