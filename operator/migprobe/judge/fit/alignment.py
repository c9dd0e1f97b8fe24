"""Every alignment of the samples with the load that they do not contradict.

An alignment is a shift of the samples against the load, with what the series then read at each
level. It assumes only that more load never reads lower, so the true alignment is always among
them. A verdict needs them all to agree.
"""

import math
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median

from migprobe.api.evidence import Sample
from migprobe.judge.fit.frames import Frame, Measurement
from migprobe.judge.fit.response import LOW_LEVEL, Reading, Response
from migprobe.judge.fit.true_load import Span, TrueLoad

NOISE = 0.02
"""As a share of the highest reading."""
SPILL = 0.02
"""The share of a measurement that may lie outside the level that it counts for."""


@dataclass(frozen=True)
class Alignment:
    response: Response
    lag: float
    """The mean time from the middle of a measurement to its samples."""
    residual: float
    """How badly the samples fit, beyond their noise."""
    rest_from: float
    """The time of the first sample that measured none of the load."""


def alignments(
    load: TrueLoad, frames: Sequence[Frame], skew: float, lowest_gain: float, scatter: float
) -> list[Alignment]:
    """Those that fit best. `lowest_gain` is how far below a tenant's load ours may read."""
    noise = NOISE * max(abs(each.value) for each in frames[0].measurements)
    found: list[tuple[float, _Windows, float]] = []
    for frame in frames:
        windows = _Windows(load, frame.measurements, noise, lowest_gain, scatter)
        found += ((windows.residual(e), windows, e) for e in shifts(load, frame, skew))
    least = min(residual for residual, *_ in found)
    return [
        windows.alignment(shift, residual)
        for residual, windows, shift in found
        if residual <= least + noise / 5
    ]


def read_at(samples: Sequence[Sample], like: Response) -> Response:
    """Another series of the same scrapes, under the same alignment."""
    values = {sample[0]: sample[1] for sample in samples}

    def reading(level: Reading) -> Reading:
        times = tuple(time for time in level.times if time in values)
        return replace(level, values=tuple(values[time] for time in times), times=times)

    return Response(reading(like.full), reading(like.half))


def shifts(load: TrueLoad, frame: Frame, skew: float) -> Iterator[float]:
    """One between each two at which a measurement enters or leaves a level."""
    low, high = frame.earliest - skew, frame.latest + skew
    turns = {low, high}
    for start, end in map(core, frame.measurements):
        for level in (load.full, load.half):
            turns.update(round(turn, 2) for turn in (level.start - start, level.end - end))
    for a, b in pairwise(sorted(turn for turn in turns if low <= turn <= high)):
        yield (a + b) / 2


def core(measurement: Measurement) -> tuple[float, float]:
    spill = SPILL * (measurement.end - measurement.start)
    return measurement.start + spill, measurement.end - spill


class _Windows:
    """A frame's measurements, which are in order, so that those of a level are a slice of them."""

    def __init__(
        self,
        load: TrueLoad,
        measurements: Sequence[Measurement],
        noise: float,
        lowest_gain: float,
        scatter: float,
    ) -> None:
        self._load, self._measurements = load, measurements
        self._noise, self._lowest, self._scatter = noise, lowest_gain, scatter
        self._starts, self._ends = zip(*map(core, measurements), strict=True)
        self._values = [each.value for each in measurements]
        self._highest = max(*self._values, 0)

    def residual(self, shift: float) -> float:
        values, noise, scatter = self._values, self._noise, self._scatter
        full, half = (
            self._within(e.start, e.end, shift) for e in (self._load.full, self._load.half)
        )
        total = 0.0
        if at_full := values[full]:
            top = median(at_full)
            total += _beyond(noise, [self._peak(shift) - top, *(abs(e - top) for e in at_full)])
        if at_half := values[half]:
            middle = median(at_half)
            between = values[max(full.stop, full.start) : half.start]
            total += _beyond(noise + scatter, [abs(each - middle) for each in at_half])
            total += _beyond(noise + 2 * scatter, [middle - each for each in between])
        return total

    def alignment(self, shift: float, residual: float) -> Alignment:
        load, measurements = self._load, self._measurements
        full, half = (
            measurements[self._within(e.start, e.end, shift)] for e in (load.full, load.half)
        )
        lags = [sum(e.times) / len(e.times) - (e.start + e.end) / 2 - shift for e in (*full, *half)]
        at_rest = measurements[bisect_left(self._starts, load.end - shift) :]
        return Alignment(
            Response(_reading(load.full, full), _reading(load.half, half, self._scatter)),
            lag=fmean(lags) if lags else 0,
            residual=residual,
            rest_from=at_rest[0].times[0] if at_rest else math.inf,
        )

    def _within(self, start: float, end: float, shift: float) -> slice:
        return slice(bisect_left(self._starts, start - shift), bisect(self._ends, end - shift))

    def _peak(self, shift: float) -> float:
        """Nothing reads above full load, but for the part of it that a tenant may have caused."""
        peak = self._lowest * self._highest
        if self._lowest == 1:
            return peak
        end = self._load.end
        for at in range(bisect(self._ends, -shift), bisect(self._starts, end - shift)):
            if (value := self._values[at]) > peak:
                first, last = self._starts[at] + shift, self._ends[at] + shift
                outside = max(-first, last - end, 0) / max(last - first, 1e-3)
                peak = max(peak, value * (1 - (1 - self._lowest) * min(2 * outside, 1)))
        return peak


def _beyond(noise: float, excesses: list[float]) -> float:
    return sum(each - noise for each in excesses if each > noise)


def _reading(level: Span, measurements: Sequence[Measurement], scatter: float = 0) -> Reading:
    times = tuple(time for each in measurements for time in each.times)
    return Reading(
        level.busy, tuple(each.value for each in measurements), times, scatter, LOW_LEVEL
    )
