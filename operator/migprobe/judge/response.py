"""What a series read at each load level, once its timing is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from migprobe.api.evidence import Sample
from migprobe.judge.explanation import NOISE, WHOLLY, Timing
from migprobe.judge.true_load import Span, TrueLoad


@dataclass(frozen=True)
class Reading:
    """The samples that measured one load level."""

    load: float
    values: tuple[float, ...]

    @property
    def reported(self) -> float:
        return fmean(self.values)

    def error(self, gain: float) -> float:
        """The mean distance of the samples from gain x load, as a share of the load."""
        return fmean(abs(value - gain * self.load) for value in self.values) / self.load


@dataclass(frozen=True)
class Response:
    full: Reading
    half: Reading
    lag: float

    @property
    def readings(self) -> tuple[Reading, Reading]:
        return self.full, self.half

    @property
    def gain(self) -> float:
        product = sum(reading.load * reading.reported for reading in self.readings)
        return product / sum(reading.load**2 for reading in self.readings)

    def error(self, gain: float) -> float:
        return max(reading.error(gain) for reading in self.readings)

    def is_proportional(self, tolerance: float) -> bool:
        return self.gain > NOISE and self.error(self.gain) <= tolerance * self.gain


def respond(load: TrueLoad, samples: Sequence[Sample], timing: Timing) -> Response:
    measured = [(timing.window_of(time), value) for time, value in samples]

    def reading(level: Span) -> Reading:
        enough = WHOLLY * max(level.overlap(*window) for window, _ in measured)
        inside = (value for window, value in measured if level.overlap(*window) >= enough)
        return Reading(level.busy, tuple(inside))

    lag = fmean(time - fmean(timing.window_of(time)) for time, _ in samples)
    return Response(reading(load.full), reading(load.half), lag)
