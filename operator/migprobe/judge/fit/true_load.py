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
        busy = 0.0
        for first, last, level in (self.full, self.half):
            if start < last and first < end:
                busy += level * max(min(last, end) - max(first, start), 0)
        return busy / (end - start)
