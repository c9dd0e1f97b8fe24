"""The true load over time. Times are seconds since it began."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from migprobe.api.burner import Phase


class Span(NamedTuple):
    start: float
    end: float
    busy: float

    def overlap(self, start: float, end: float) -> float:
        return max(min(end, self.end) - max(start, self.start), 0)


@dataclass(frozen=True)
class TrueLoad:
    full: Span
    half: Span

    @classmethod
    def of(cls, phases: Sequence[Phase]) -> "TrueLoad":
        origin = phases[0].start
        return cls(*(Span(p.start - origin, p.end - origin, p.busy) for p in phases))

    @property
    def end(self) -> float:
        return self.half.end

    @property
    def hold(self) -> float:
        return min(span.end - span.start for span in (self.full, self.half))

    def over(self, start: float, end: float) -> tuple[float, float]:
        """The mean load in a window, and the share of the window that lies outside the load."""
        if end <= 0 or start >= self.end:
            return 0, 1
        area = sum(span.busy * span.overlap(start, end) for span in (self.full, self.half))
        outside = max(-start, 0) + max(end - self.end, 0)
        return area / (end - start), outside / (end - start)
