"""Holds a device at a load level, and records what it really did."""

from dataclasses import dataclass
from typing import Protocol

from migburn.device import Device

# At full load the queue outlasts a CPU quota's 100 ms pause, and drains well within a second.
BURST_S, QUEUED_BURSTS = 0.02, 10
# The plain utilization is a mean over as little as 0.1 s, and is off by up to one burst in that.
# So a lower level has short bursts. Still shorter ones would cost more CPU, and read low.
PERIOD_S = 1 / 120
# Late wake-ups are made up for, but a long stall is not: that would be a spell of full load.
MAX_CATCH_UP_S = 0.03


class Clock(Protocol):
    def time(self) -> float: ...
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


@dataclass(frozen=True)
class Phase:
    level: float
    start: float
    end: float
    busy: float
    paused: float
    tera_ops: float
    due_tera_ops: float
    clock_mhz: int
    checked: int
    checked_sms: int
    wrong: int
    wrong_sms: list[int]
    clock_events: dict[str, float] | None = None
    counters: dict[str, float] | None = None


def play(device: Device, level: float, hold: float, clock: Clock) -> Phase:
    start, began = clock.time(), clock.monotonic()
    if level == 1:
        busy_s = _full_load(device, began + hold, clock)
    else:
        busy_s = _pulse(device, level, began + hold, clock)
    seconds = clock.monotonic() - began
    tally = device.tally()
    due = device.kernel.due(device.identity.sms, tally.clock_hz) * busy_s
    return Phase(
        level=level,
        start=round(start, 3),
        end=round(start + seconds, 3),
        busy=round(min(busy_s / seconds, 1), 4),
        paused=round(min(tally.paused_s / busy_s, 1), 4),
        tera_ops=round(tally.operations / 1e12, 4),
        due_tera_ops=round(due / 1e12, 4),
        clock_mhz=round(tally.clock_hz / 1e6),
        checked=tally.checked,
        checked_sms=tally.checked_sms,
        wrong=sum(tally.wrong_by_sm.values()),
        wrong_sms=sorted(tally.wrong_by_sm),
    )


def _full_load(device: Device, until: float, clock: Clock) -> float:
    busy_s = 0.0
    for _ in range(QUEUED_BURSTS):
        device.launch(BURST_S)
    while clock.monotonic() < until:
        busy_s += device.finish()
        device.launch(BURST_S)
    return busy_s + sum(device.finish() for _ in range(QUEUED_BURSTS))


def _pulse(device: Device, level: float, until: float, clock: Clock) -> float:
    busy_s, due = 0.0, clock.monotonic()
    while True:
        device.launch(level * PERIOD_S)
        # One wake-up serves both the burst and its rest, since wake-ups are what costs CPU.
        clock.sleep(max(due + PERIOD_S - clock.monotonic(), 0))
        burst_s = device.finish()
        busy_s += burst_s
        now = clock.monotonic()
        if now >= until:
            return busy_s
        # A burst that ran long lengthens the next rest.
        due = max(due + burst_s / level, now - MAX_CATCH_UP_S)
