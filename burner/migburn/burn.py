"""A whole burn, as a series of ever fuller reports."""

import signal
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from queue import SimpleQueue
from threading import Thread

from migburn.device import Device, Gpu, Load
from migburn.failure import BurnError, Cause
from migburn.report import Report
from migburn.sequence import Clock, Phase, play
from migburn.watch import Watch


def burn(
    find: Callable[[], Gpu],
    load: Load,
    level: float,
    hold: float,
    stop_on: Iterable[signal.Signals],
    clock: Clock,
) -> Iterator[Report]:
    """The work runs on a thread, so that a signal ends the series even if CUDA hangs."""
    news: SimpleQueue[Report | BurnError | None] = SimpleQueue()

    def work() -> None:
        try:
            for report in _reports(find, load, level, hold, clock):
                news.put(report)
            news.put(None)
        except BurnError as error:
            news.put(error)
        except Exception as error:
            news.put(BurnError(Cause.UNEXPECTED, f"{type(error).__name__}: {error}"))

    def stop(number: int, _: object) -> None:
        news.put(BurnError(Cause.STOPPED, f"stopped by {signal.Signals(number).name}"))

    for number in stop_on:
        signal.signal(number, stop)
    Thread(target=work, daemon=True).start()
    report = Report(load=load)
    while isinstance(latest := news.get(), Report):
        yield (report := latest)
    if latest:
        yield replace(report, error=str(latest), cause=latest.cause)


def play_watched(device: Device, level: float, hold: float, clock: Clock = time) -> Phase:
    watch = Watch(device.sensors, hold)
    phase = play(device, level, hold, clock)
    return replace(phase, clock_events=watch.clock_events, counters=watch.counters)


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
        phase = play_watched(device, each, hold, clock)
        yield (report := replace(report, phases=[*report.phases, phase]))
