"""Could a series be healthy but for one measurement that came late or looked back too far?

Any one of DCGM's windows can span two intervals, as when its process stalls or a second watcher
comes. It then blends two levels. In a stall, the value before it also stays for longer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.fit.alignment import NOISE, core, shifts
from migprobe.judge.fit.frames import Frame, Measurement, one_by_one
from migprobe.judge.fit.series import SeriesFit

SLIDE = 0.3
"""How far any window may be from its place, in intervals, as under a second watcher."""


@dataclass(frozen=True)
class LongWindow:
    fit: SeriesFit
    taken_at: float
    """From then on, the samples may hold a later tenant's load."""
    stalled: bool | None
    """None if that is not known."""

    @property
    def may_have_stalled(self) -> bool:
        return self.stalled is not False

    def explains_the_series(self) -> bool:
        fit = self.fit
        # A stall moves the timer for good, so a grid that fits may do so by chance.
        is_on_a_grid = fit.frames[0].is_exact and not self.stalled
        frames = fit.frames if is_on_a_grid else [*fit.frames, one_by_one(fit.samples, fit.collect)]
        least = fit.lowest * (1 - fit.tolerance)
        gains = [least + (1 + fit.tolerance - least) * step / 4 for step in range(5)]
        return any(
            self._explains(frame, shift, gain)
            for frame in frames
            for shift, gain in product(self._shifts(frame), gains)
        )

    def _shifts(self, frame: Frame) -> Iterator[float]:
        if self.fit.explanations[0].objection:
            frame = replace(frame, earliest=frame.earliest - 2 * SLIDE * self.fit.collect)
        yield from shifts(self.fit.load, frame, CLOCK_SKEW_S)
        low, high = frame.earliest - CLOCK_SKEW_S, frame.latest + CLOCK_SKEW_S
        yield from (low + (high - low) * step / 12 for step in range(13))

    def _explains(self, frame: Frame, shift: float, gain: float) -> bool:
        long_window: Measurement | None = None
        fitting, stale_from = frame.measurements[0], math.inf
        for each in frame.measurements:
            start, end = (time + shift for time in core(each))
            is_taken = each.times[-1] >= self.taken_at
            low, high = self._healthy(start, end, gain, is_taken, frame.is_exact)
            if stale_from < math.inf and each.value != fitting.value:
                if frame.is_exact and not self._covers(each.value, stale_from, end, gain):
                    return False
                stale_from = math.inf
            if long_window and each.value == long_window.value:
                # Two measurements do not give the same blend, to the last decimal.
                if each.times[-1] - long_window.times[0] > 1.1 * self.fit.collect:
                    return False
            elif low <= each.value <= high:
                fitting = each
            elif long_window:
                return False
            elif self.may_have_stalled and self._repeats(each, fitting):
                stale_from = start
            else:
                # At most half of it lies before this window, and at most a third after.
                after, _ = self._healthy(end, end + self.fit.collect / 2, gain, is_taken, False)
                lowest = min(low, (low + fitting.value) / 2, (2 * low + after) / 3)
                highest = max(high, (high + fitting.value) / 2)
                if each.value == fitting.value or not lowest <= each.value <= highest:
                    return False
                long_window = each
        return True

    def _covers(self, value: float, start: float, end: float, gain: float) -> bool:
        """A stall that nothing else shows must leave the missed load in the next measurement."""
        fit, slide = self.fit, SLIDE * self.fit.collect
        least = min(fit.load.mean(start + each, end + each) for each in (-slide, slide))
        return bool(self.stalled or fit.scatter) or value >= 0.9 * gain * least

    def _repeats(self, later: Measurement, earlier: Measurement) -> bool:
        return later.value == earlier.value and later.end - earlier.end <= 1.1 * self.fit.collect

    def _healthy(
        self, start: float, end: float, gain: float, is_taken: bool, is_exact: bool
    ) -> tuple[float, float]:
        """The lowest and the highest value that a healthy series can give for that time."""
        fit, load = self.fit, self.fit.load
        loads = [e.busy for e in (load.full, load.half) if start < e.end and e.start < end]
        is_inside = start >= 0 and end <= load.end
        if not is_inside:
            loads += (0, 1 / fit.lowest) if start < 0 or is_taken else (0,)
        low, high = min(loads, default=0), max(loads, default=1)
        if is_exact and not (self.may_have_stalled or fit.scatter):
            slides = (-SLIDE * fit.collect, 0, SLIDE * fit.collect)
            means = [load.mean(start + each, end + each) for each in slides]
            low = max(low, min(means))
            high = min(high, max(means)) if is_inside else high
        room = NOISE + (fit.scatter if low < load.full.busy else 0)
        # SM and pipe activity fall further short under the pulse than at full load.
        shortfall = max(fit.lowest, 0.9) if low < load.full.busy else 1
        least, most = fit.lowest * (1 - fit.tolerance), 1 + fit.tolerance
        step = (most - least) / 8
        lowest = min(low * max(gain - step, least) * shortfall, 1)
        return lowest - room, high * min(gain + step, most) + room
