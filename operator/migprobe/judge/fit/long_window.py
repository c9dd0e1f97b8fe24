"""Could a series be healthy, with windows that are longer than the exporter's interval?

Any one of DCGM's windows can span two intervals, as when its process stalls or a second watcher
comes, and all are longer while that watcher stays. Such a window blends two levels. Each theory
below says which time each measurement covered, and holds if one healthy gain then gives them all.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, product
from typing import NamedTuple

from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.fit.alignment import NOISE, shifts
from migprobe.judge.fit.frames import TIMER_JITTER, Frame, Measurement, one_by_one
from migprobe.judge.fit.series import SeriesFit

SECOND_WATCHER = 2 / 3
"""Its interval over the exporter's: of those that were recorded, the one that blurs most."""
BLURRED_TOP = 0.7
"""Long windows leave a healthy series at least this much of full load, unless it stalls."""
STEPS = 12
"""How many shifts, phases and stalls are tried in an interval."""
SLACK = 0.5 / STEPS
PULSE_GAIN = 0.9
"""SM and pipe activity fall further short under the pulse than at full load."""
SATURATED = 0.9999


class Window(NamedTuple):
    """The time that a measurement covered. Its slack and its reach are in collect intervals."""

    measurement: Measurement
    start: float
    end: float
    slack: float = SLACK
    """How far each end may be off."""
    reach: float = 0
    """How much earlier it may have begun."""


@dataclass(frozen=True)
class LongWindows:
    fit: SeriesFit
    taken_at: float
    """From then on, the samples may hold a later tenant's load."""
    stalled: bool | None
    """Whether the exporter was seen to stand still. None if that is not known."""

    def explain_the_series(self) -> bool:
        fit = self.fit
        frames = fit.frames
        shape = (fit.tolerance + 1 - max(fit.lowest, PULSE_GAIN)) / 2
        is_scaled = fit.response.is_proportional(shape) and fit.response.full.reported < BLURRED_TOP
        if is_scaled and not self.stalled:
            return False
        if frames[0].is_exact and (self.stalled or fit.alignments[0].residual):
            # The grid may fit by chance, as when a stall has moved the timer.
            frames = [*frames, one_by_one(fit.samples, fit.collect)]
        return any(
            self._first_misfit(theory, frame.is_exact) is None
            for frame in frames
            for shift in self._shifts(frame)
            for theory in self._theories(frame, shift)
        )

    def _shifts(self, frame: Frame) -> Iterable[float]:
        if not frame.is_exact:
            return shifts(self.fit.load, frame, CLOCK_SKEW_S)
        first, last = frame.earliest - CLOCK_SKEW_S, frame.latest + CLOCK_SKEW_S
        count = min(math.ceil(STEPS * (last - first) / self.fit.collect), 3 * STEPS)
        return (first + (last - first) * step / count for step in range(count + 1))

    def _theories(self, frame: Frame, shift: float) -> Iterator[Iterable[Window]]:
        usual = [Window(e, e.start + shift, e.end + shift) for e in frame.measurements]
        if frame.is_exact:
            yield from (_with_a_second_watcher(usual, step / STEPS) for step in range(STEPS))
            yield (each._replace(slack=TIMER_JITTER) for each in usual)
        misfit = self._first_misfit(usual, frame.is_exact)
        if misfit is None:
            yield usual
            return
        # The odd window is the first that does not fit, or one that set a wrong gain before it.
        for odd in range(max(misfit - 2, 0), misfit + 1):
            yield self._with_a_long_window(usual, odd)
            if frame.is_exact:
                room = min(frame.latest + CLOCK_SKEW_S - shift, self.fit.collect)
                delays = (self.fit.collect * step / STEPS for step in range(1, STEPS))
                yield from (_with_a_stall(usual, odd, each) for each in delays if each <= room)

    def _with_a_long_window(self, usual: list[Window], odd: int) -> Iterator[Window]:
        """Several samples may hold it. In a stall, they first hold the one before for longer."""
        value = usual[odd].measurement.value
        ends = [each.end for each in usual if each.measurement.value == value]
        is_stale = ends[0] < usual[odd].end and ends[-1] - ends[0] < 2 * self.fit.collect
        long_runs = 2 if is_stale and self.stalled is not False else 1
        yield from usual[:odd]
        for number, (_, run) in enumerate(groupby(usual[odd:], lambda e: e.measurement.value)):
            first, *repeats = run
            # Two measurements do not give the same blend, to the last decimal.
            for each in (first, *repeats):
                is_long = number < long_runs and each.end - first.end < 0.95 * self.fit.collect
                yield each._replace(reach=1) if is_long else each

    def _first_misfit(self, windows: Iterable[Window], is_exact: bool) -> int | None:
        """The first window that needs another gain than those before it, or no healthy one."""
        fit = self.fit
        least, most = fit.lowest * (1 - fit.tolerance), 1 + fit.tolerance
        for index, window in enumerate(windows):
            (low, high), value, room = (
                self._loads(window, is_exact),
                window.measurement.value,
                NOISE,
            )
            if low < (1 - NOISE) * fit.load.full.busy:
                low, room = low * max(fit.lowest, PULSE_GAIN), NOISE + fit.scatter
            least = max(least, (value - room) / (high or 1e-9))
            if low and value < SATURATED:
                most = min(most, (value + room) / low)
            if least > most:
                return index
        return None

    def _loads(self, window: Window, is_exact: bool) -> tuple[float, float]:
        """The lowest and the highest load that the window can have measured."""
        fit, load = self.fit, self.fit.load
        slack = window.slack * fit.collect * is_exact
        start, end = window.start - slack - window.reach * fit.collect, window.end + slack
        if is_exact and not fit.scatter:
            spans = list(product((start, window.start + slack), (end, window.end - slack)))
            low = min(load.mean(*each) for each in spans)
            # A ratio is weighted by the clock, so the idle end of a window may count for nothing.
            high = max(
                (load.mean(a, min(b, load.end)) for a, b in spans if a < load.end), default=0
            )
        else:
            levels = [e.busy for e in (load.full, load.half) if start < e.end and e.start < end]
            low = min(levels) if start >= 0 and end <= load.end else 0
            high = max(levels, default=0)
        is_taken = end > load.end and window.measurement.times[-1] >= self.taken_at
        return low, math.inf if start < 0 or is_taken else high


def _with_a_stall(usual: list[Window], odd: int, delay: float) -> Iterator[Window]:
    """A collection comes late, and so do all after it. A page timer can hide that."""
    for index, (measurement, start, end, *_) in enumerate(usual):
        yield Window(measurement, start + delay * (index > odd), end + delay * (index >= odd))


def _with_a_second_watcher(usual: list[Window], phase: float) -> Iterator[Window]:
    """Each window spans two intervals of that watcher, and ends when it last collected."""
    for measurement, start, end, *_ in usual:
        theirs = SECOND_WATCHER * (end - start)
        collected = end - (end - phase * theirs) % theirs
        yield Window(measurement, collected - 2 * theirs, collected)
