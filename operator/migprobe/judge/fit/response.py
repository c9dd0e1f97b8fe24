"""What a series read at each load level."""

from dataclasses import dataclass
from statistics import fmean, median

from migprobe.api.findings import Level

LEAST_GAIN = 0.02
LOW_LEVEL = 0.4
"""A level below this gets as many points of room as this one: the counters' noise is in points."""


@dataclass(frozen=True)
class Reading:
    """The measurements of one load level, of which there may be none."""

    load: float
    values: tuple[float, ...]
    times: tuple[float, ...] = ()
    scatter: float = 0
    """How far a single healthy value may be off, although their mean is right."""
    least_load: float = 0

    @property
    def reported(self) -> float:
        return fmean(self.values)

    @property
    def level(self) -> Level:
        """As it is stored and printed, so that every text rounds the same number."""
        return Level(load=self.load, reported=round(self.reported, 4))

    def error(self, gain: float) -> float:
        """The mean distance of the values from gain x load, as a share of that."""
        due = gain * self.load
        beyond = fmean(max(abs(value - due) - self.scatter, 0) for value in self.values)
        return max(abs(self.reported - due), beyond) / (gain * max(self.load, self.least_load))

    def is_wrong(self, lowest_gain: float, tolerance: float) -> bool:
        if not self.values:
            return False
        return self.error(min(max(median(self.values) / self.load, lowest_gain), 1)) > tolerance


@dataclass(frozen=True)
class Response:
    full: Reading
    half: Reading
    """The second level, which is half load unless burners overlap."""

    @property
    def readings(self) -> tuple[Reading, Reading]:
        return self.full, self.half

    @property
    def complete(self) -> bool:
        return all(reading.values and reading.load for reading in self.readings)

    @property
    def gain(self) -> float:
        product = sum(reading.load * reading.reported for reading in self.readings)
        return product / sum(reading.load**2 for reading in self.readings)

    def is_proportional(self, tolerance: float) -> bool:
        if not self.complete or (gain := self.gain) <= LEAST_GAIN:
            return False
        return all(reading.error(gain) <= tolerance for reading in self.readings)

    def is_wrong(self, lowest_gain: float, tolerance: float) -> bool:
        if any(reading.is_wrong(lowest_gain, tolerance) for reading in self.readings):
            return True
        # Where a wide range of gains is healthy, both levels must still have the same one.
        return self.complete and not self.is_proportional(tolerance + 0.1)

    def is_right(self, lowest_gain: float, tolerance: float) -> bool:
        return self.complete and not self.is_wrong(lowest_gain, tolerance)
