"""What a world's GPU does, what its burner reports, and what DCGM measures of it."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple
from zlib import crc32

from benchmarks.judge.world import Tenant, World

ORIGIN, ELSEWHERE = 1_800_000_000, -1
UUID = "GPU-0a1b2c3d-0000-4000-8000-00000000abcd"
RECORDINGS = Path(__file__).parents[2] / "tests/fixtures/recordings"
PIPES = {"tensor": "tensor", "fp32": "fp32", "memory": "dram"}
DRAIN_S, SPOT_S, CONTEXT_S = 0.2, 0.25, 0.5
LOST_POINTS = (0.006, 0.013)
"""By how much two H100s' engines read less than a busy time that counts each launch."""
IDLE_WEIGHT = {"engine": 0.5, "sm": 0.26, "pipe": 0.26}
"""A ratio counts cycles, and the clock is slow while no process has the GPU."""


class Load(NamedTuple):
    """A burner's. Times are seconds since our own began."""

    start: float
    hold: float
    level: float

    @property
    def turn(self) -> float:
        return self.start + self.hold + DRAIN_S

    @property
    def end(self) -> float:
        return self.turn + self.hold

    @property
    def phases(self) -> tuple[tuple[float, float, float], ...]:
        return (1, self.start, self.turn), (self.level, self.turn, self.end)


@cache
def recorded(load: str, field: str, level: float) -> list[float]:
    """An H100's readings at that level, four a second, over the level."""
    recording = json.loads((RECORDINGS / f"h100-{load}.json").read_text())
    (phase,) = (each for each in recording["phases"] if each["level"] == level)
    key = {"engine": "gr", "pipe": PIPES[load]}.get(field, field)
    rows = (row for row in recording["samples"] if phase["start"] + 0.3 < row["t"] < phase["end"])
    return [row[key] / phase["busy"] for row in rows]


@cache
def plain_utilization(level: float) -> list[float]:
    """An H100's spot readings under the burner's pulse, less the level."""
    runs = json.loads((RECORDINGS / "h100-gpu-util.json").read_text())["runs"]
    return [each / 100 - level for run in runs if run["level"] == level for each in run["readings"]]


class Gpu:
    """Times are seconds since the load began. With a hold of 0 there is no load."""

    def __init__(
        self,
        world: World,
        hold: float,
        level: float = 0.5,
        others: Mapping[int, Load] | None = None,
    ) -> None:
        self.world, ours = world, Load(0, hold, level)
        self._seed, self._burners = crc32(world.seed.encode()), dict(world.burners)
        self._lost = LOST_POINTS[world.variant // 3]
        self.turn, self.end = (ours.turn, ours.end) if hold else (0.0, 0.0)
        self.loads = {**(others or {}), world.own: ours} if hold else {}
        """By slice. ELSEWHERE is a device of another node."""

    def chance(self, *what: object) -> float:
        """The same number from 0 to 1 whenever the same thing is asked."""
        return (crc32(repr(what).encode(), self._seed) * 2654435761 % 2**32) / 2**32

    def tenants(self, index: int) -> list[Tenant]:
        world = self.world
        if index == ELSEWHERE or index in self._burners:
            return []
        if index != world.own:
            return [each] if (each := world.siblings[index]) else []
        after = world.after and Tenant(self.end + world.after.start, 1e5, *_how(world.after))
        return [each for each in (world.before, after) if each]

    def measured(self, index: int | None, field: str, start: float, end: float) -> float:
        """As the exporter gets it, faults included. None is the parent of the slices."""
        world, faults = self.world, self.world.faults
        if field == "util" and "util" not in world.fields[:1]:
            return self._true(index or 0, field, start, end)
        if index is None or ("MirroredOnSiblings" in faults and index != ELSEWHERE):
            shares = (self._true(i, field, start, end) * g for i, g in enumerate(world.layout))
            return sum(shares) / world.whole_size
        if "WrongSlice" in faults:
            other = (world.own + 1) % len(world.layout)
            index = {world.own: other, other: world.own}.get(index, index)
        value = self._true(index, field, start, end)
        if index == ELSEWHERE:
            return value
        if world.gain != 1:
            # What counts is the gain against the true load, so make up for the pulse's loss.
            own = self.loads.get(index)
            return min(
                value * world.gain / (1 - self._lost / own.level * (value < 0.9) if own else 1), 1
            )
        size, severity = world.layout[index] if world.layout else 0, world.severity
        if "ScaledToSmallestSlice" in faults:
            return value * min(world.layout) / size
        if "ScaledToWholeGpu" in faults:
            by_sms = world.model.slice_sms[size] / world.model.sms
            return value * (by_sms if world.variant % 2 else size / world.whole_size)
        if "ReadsLow" in faults:
            low = 0.62 + (0.23 if "engine" in world.fields else 0.13) * severity
            shapes = (value * low, value * low, value * low, min(value, low), value**2, 1 - value)
            return shapes[world.variant]
        if "ReadsHigh" in faults:
            gain = self._gain_off_by(0.16 + severity, field)
            return (min(value * gain, 1), math.sqrt(value))[world.variant % 2]
        if "ValueOutOfRange" in faults:
            return value * (1.3, 2, 100)[world.variant % 3]
        if "ProfilingStuck" in faults:
            return (0, 0, severity)[world.variant % 3]
        if "ActiveAtRest" in faults and index == world.own and self.end:
            level = self.loads[index].level
            last = level * self._noise(field, level, self.end, world.collect)
            floor = max(value, level * (0.3 + 0.6 * severity))
            return floor if world.variant % 2 else max(value, last) if end > self.end else value
        return value

    def _gain_off_by(self, error: float, field: str) -> float:
        """The gain at which the second level is that far too high, as spec.tolerance counts."""
        level = self.loads[self.world.own].level if self.loads else 0.5
        return (1 + error * max(level, 0.4) / level) / self._healthy_gain(field, level)

    def _healthy_gain(self, field: str, level: float) -> float:
        """What the burner's short pulse was measured to read, over its level."""
        shortfall = (1 - level) * (0.12 if self.world.load == "tensor" else 0.04)
        return 1 - self._lost / level - shortfall * (field != "engine")

    def _true(self, index: int, field: str, start: float, end: float) -> float:
        if field == "util" or self.world.spot:
            start = end - SPOT_S
        window = end - start

        def share(since: float, until: float) -> float:
            return max(min(until, end) - max(since, start), 0) / window

        tenants, load = self.tenants(index), self.loads.get(index)
        value = sum(
            share(each.start, each.end) * each.level * (1 - each.sway * self.chance(index, end))
            for each in tenants
        )
        for level, since, until in load.phases if load else ():
            if part := share(since, until):
                value += part * level * self._noise(field, level, end, window)
        if not (value and self.world.slows_when_idle and field in IDLE_WEIGHT):
            return value
        if field == "pipe" and self.world.load == "memory":
            return value
        awake = sum(share(each.start, each.end) for each in tenants)
        awake += share(load.start - CONTEXT_S, load.end + CONTEXT_S) if load else 0
        return value / (awake + IDLE_WEIGHT[field] * max(1 - awake, 0))

    def _noise(self, field: str, level: float, end: float, window: float) -> float:
        draw = self.chance(level, end)
        if field == "util":
            errors = plain_utilization(level) if level < 1 else [0.0]
            return 1 + errors[int(draw * len(errors))] / level
        ratios = recorded(self.world.load, field, 1 if level == 1 else 0.5)
        first = int(draw * len(ratios))
        mean = fmean((2 * ratios)[first : first + min(max(round(4 * window), 1), 30)])
        return mean if level == 1 else mean / fmean(ratios) * self._healthy_gain(field, level)

    def report(self) -> dict[str, Any]:
        world, faults, model = self.world, self.world.faults, self.world.model
        sms = model.slice_sms[world.size] if world.layout else model.sms
        speed = 0.93 if world.load == "memory" else 0.99
        paused = 0.03 + 0.5 * world.severity if "SharedDevice" in faults else 0
        speed *= 0.2 + 0.25 * world.severity if "LoadFellShort" in faults else 1 - paused
        events = {"powerCap": Random(world.seed).choice([0, 1]), "powerBrake": 0}
        hot = ("hardwareSlowdown", "softwareThermal", "hardwareThermal")
        origin = ORIGIN + world.clocks.node
        phases = [
            {
                **{"level": level, "start": origin + start, "end": origin + end},
                **{"busy": min(level, 0.9997), "paused": paused, "clockMhz": 1410},
                **{"teraOps": 100 * speed, "dueTeraOps": 100, "checked": 10**8, "checkedSms": sms},
                "wrong": int("WrongResults" in faults),
                "clockEvents": events | dict.fromkeys(hot, int("Throttled" in faults)),
            }
            for level, start, end in self.loads[world.own].phases
        ]
        device: dict[str, Any] = {
            **{"uuid": UUID, "name": model.name, "computeCapability": model.capability},
            **{"sms": sms, "driver": "580.1", "visibleDevices": 1},
            "profilingAdminOnly": "ProfilingMetricsMissing" not in faults,
        }
        if world.layout:
            size = world.size
            device["instance"] = {
                **{"id": world.own, "slices": size, "computeSlices": size},
                **{"parentSlices": world.whole_size, "memoryMib": 9900 * size},
            }
        return {
            **{"version": 1, "load": world.load, "pipe": PIPES[world.load], "device": device},
            **{"expectation": "wide" if world.load == "memory" else "tight", "phases": phases},
        }


def _how(tenant: Tenant) -> tuple[float, float]:
    return tenant.level, tenant.sway
