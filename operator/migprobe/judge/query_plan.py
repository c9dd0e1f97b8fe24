"""When to evaluate the probe's dashboard queries, and which query to try if one is wrong."""

from migprobe.api.evidence import Evidence
from migprobe.api.spec import Query
from migprobe.judge.case import Case
from migprobe.judge.checks import query


class QueryPlan:
    """Times are seconds since the load began. The evidence has a complete burner report."""

    def __init__(self, evidence: Evidence) -> None:
        self._case = Case.of(evidence)
        self.second_level = self._case.load.half.busy

    def instants(self, expr: str = "") -> list[float]:
        """The last moments at which the raw series showed each level."""
        return query.instants(self._case, expr)

    def spans(self) -> list[tuple[float, float]]:
        """From the first sample of each level until the sample after its instant."""
        if not self._case.measured:
            return []
        fit, step = self._case.measured[0], self._case.cadence.scrape_seconds
        readings = zip(fit.response.readings, self.instants(), strict=True)

        def until(instant: float) -> float:
            # An interval that was not measured can be longer than the samples' own.
            gaps = (time - instant for time, _ in fit.samples if time > instant)
            return instant + 0.9 * min(next(gaps, step), step)

        return [(reading.times[0], until(instant)) for reading, instant in readings]

    def suggestion(self) -> Query | None:
        """A query that should agree. A finding offers it only once it has been run, and did."""
        if not self._case.measured:
            return None
        expr, scale = query.suggestion(self._case), self._case.series[0].full_scale or 1
        return Query.model_construct(name="ours", expr=expr, full_scale=scale)
