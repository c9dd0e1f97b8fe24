"""The true load over time. Times are seconds since it began."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from migprobe.api.burner import Phase


class Span(NamedTuple):
    start: float
    end: float
    busy: float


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

    def mean(self, start: float, end: float) -> float:
        spans = (self.full, self.half)
        busy = sum(e.busy * max(min(e.end, end) - max(e.start, start), 0) for e in spans)
        return busy / (end - start)
