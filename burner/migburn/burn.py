"""Runs both load levels, and yields the report each time that it grows."""

import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Thread

from migburn.device import Device, Gpu, Load
from migburn.failure import BurnError, Cause
from migburn.monitor import SensorMonitor
from migburn.report import Report
from migburn.sequence import Clock, Phase, play

SIGNAL_POLL_S = 0.2


def burn(
    find: Callable[[], Gpu],
    load: Load,
    level: float,
    hold: float,
    stop_on: Iterable[signal.Signals],
    clock: Clock,
) -> Iterator[Report]:
    """The reports so far. The work runs on a thread, so a signal ends it even if CUDA hangs."""
    updates: SimpleQueue[Report | BurnError | None] = SimpleQueue()

    def work() -> None:
        try:
            for report in _reports(find, load, level, hold, clock):
                updates.put(report)
            updates.put(None)
        except BurnError as error:
            updates.put(error)
        except Exception as error:
            updates.put(BurnError(Cause.UNEXPECTED, f"{type(error).__name__}: {error}"))

    def stop(number: int, _: object) -> None:
        updates.put(BurnError(Cause.STOPPED, f"stopped by {signal.Signals(number).name}"))

    def next_update() -> Report | BurnError | None:
        # A signal that comes just before the wait, or to another thread, does not interrupt it.
        while True:
            with suppress(Empty):
                return updates.get(timeout=SIGNAL_POLL_S)

    for number in stop_on:
        signal.signal(number, stop)
    Thread(target=work, daemon=True).start()
    report = Report(load=load)
    while isinstance(latest := next_update(), Report):
        yield (report := latest)
    if latest:
        yield replace(report, error=str(latest), cause=latest.cause)


def play_monitored(device: Device, level: float, hold: float, clock: Clock = time) -> Phase:
    monitor = SensorMonitor(device.sensors, hold)
    phase = play(device, level, hold, clock)
    return replace(phase, clock_events=monitor.clock_events, counters=monitor.counters)


def _reports(
    find: Callable[[], Gpu], load: Load, level: float, hold: float, clock: Clock
) -> Iterator[Report]:
    gpu = find()
    yield (report := Report(load=load, device=gpu.identity))
    device = gpu.ready_for(load)
    kernel = device.kernel
    report = replace(report, kernel=kernel.name, pipe=kernel.pipe, expectation=kernel.expectation)
    yield (report := replace(report, fallback=device.fallback))
    for each in (1.0, level):
        phase = play_monitored(device, each, hold, clock)
        yield (report := replace(report, phases=[*report.phases, phase]))
