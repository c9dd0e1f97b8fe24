"""Reads a finished load's telemetry and judges it, as soon as more samples would change nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from migprobe.api.evidence import Answer, Cadence, Clocks, Dashboard, Evidence
from migprobe.api.findings import Layer, Reason
from migprobe.api.spec import Query
from migprobe.judge import Judgement, clocks, judge
from migprobe.judge.cadence import patience, rest_wait
from migprobe.judge.case import Case
from migprobe.judge.checks import query as query_checks
from migprobe.measure import dashboards
from migprobe.measure import device as dcgm
from migprobe.prometheus.store import Store

CLOCK_MARGIN_S = 30
"""A sample may be this much newer than the look that reads it: the queries take time."""
SCRAPE_S, LONGEST_PAUSE_S = 0.5, 20
TURNED_OFF = "this cluster's chart has queries.enabled: false"


@dataclass(frozen=True)
class Measurer:
    store: Store
    fallback: Cadence
    queries_enabled: bool = True

    def look(self, evidence: Evidence, queries: Sequence[Query], now: float) -> Judgement | float:
        """The judgement, or when to look again. The evidence has a complete report."""
        if evidence.clocks:
            store = {"store": self.store.clock_offset()}
            evidence = evidence.adding(clocks=evidence.clocks.model_copy(update=store))
        request, found = self._read(evidence, bool(queries), now)
        if evidence.clocks and _is_from_the_future(evidence, request, found, now):
            evidence = evidence.adding(clocks=Clocks(node=evidence.clocks.node))
            request, found = self._read(evidence, bool(queries), now)
        evidence, ended = evidence.adding(telemetry=found.telemetry), _end_of_load(evidence, now)
        judgement = judge(evidence)
        if queries and _reached_the_telemetry(judgement):
            judgement = self._with_dashboard(evidence, request, found, queries, now)

        cadence = found.telemetry.cadence or evidence.cadence
        # The profiling fields may be slower than the series from which the cadence was measured.
        wait = max(patience(cadence), patience(self.fallback))
        deadline = ended + (max(wait, rest_wait(cadence)) if judgement.awaits_rest else wait)
        if now >= deadline or not judgement.could_change:
            return judgement
        pause = max(1, cadence.collect_seconds / 4, min((now - ended) / 2, LONGEST_PAUSE_S))
        return min(_after_a_scrape(evidence, request, cadence, now, pause), deadline)

    def _read(
        self, evidence: Evidence, has_queries: bool, now: float
    ) -> tuple[dcgm.Request, dcgm.Found]:
        case, ended, offset = Case(evidence), _end_of_load(evidence, now), _store_offset(evidence)
        reach = max(rest_wait(evidence.cadence), rest_wait(self.fallback))
        # After a long outage of the operator, later tenants are of no interest.
        end = min(now, ended + reach) + CLOCK_MARGIN_S + 3 * evidence.cadence.scrape_seconds
        start = ended - case.load.end - 2 * patience(evidence.cadence)
        request = dcgm.Request(
            *(case.report, case.device, evidence.pod, evidence.cadence),
            *(start + offset, end + offset, clocks.skew(evidence.clocks), has_queries),
        )
        return request, dcgm.read(self.store, request)

    def _with_dashboard(
        self,
        evidence: Evidence,
        request: dcgm.Request,
        found: dcgm.Found,
        queries: Sequence[Query],
        now: float,
    ) -> Judgement:
        case = Case(evidence)
        instants = query_checks.instants(case)
        if not self.queries_enabled:
            refused = [Answer(name=q.name, expr=q.expr, error=TURNED_OFF) for q in queries]
            return judge(evidence.adding(dashboard=Dashboard(instants=instants, answers=refused)))
        runner = dashboards.Runner(
            self.store,
            dashboards.placeholders(evidence, found),
            found,
            instants_for=partial(query_checks.instants, case),
            spans=query_checks.spans(case),
            origin=request.load[0],
            now=now + _store_offset(evidence),
            second_level=case.load.half.busy,
        )
        dashboard = Dashboard(instants=instants, answers=list(map(runner.answer, queries)))
        judgement = judge(evidence.adding(dashboard=dashboard))
        wrong = any(each.layer is Layer.DASHBOARD for each in judgement.findings)
        if not (wrong and (expr := query_checks.suggestion(case))):
            return judgement
        scale = case.series[0].full_scale or 1
        ours = Query.model_construct(name="ours", expr=expr, full_scale=scale)
        dashboard = dashboard.model_copy(update={"suggestion": runner.answer(ours)})
        return judge(evidence.adding(dashboard=dashboard))


def _end_of_load(evidence: Evidence, now: float) -> float:
    """By the operator's clock, so that a wrong clock on the node cannot make it wait for ever."""
    ended = Case(evidence).report.phases[-1].end - clocks.node_offset(evidence.clocks)
    return min(ended, evidence.reported_at or now)


def _store_offset(evidence: Evidence) -> float:
    return (evidence.clocks and evidence.clocks.store) or 0


def _after_a_scrape(
    evidence: Evidence, request: dcgm.Request, cadence: Cadence, now: float, pause: float
) -> float:
    """The time just after the scrape that is nearest to the end of the pause."""
    series, step = evidence.telemetry.series if evidence.telemetry else [], cadence.scrape_seconds
    if not (series and series[0].samples):
        return now + max(pause, step)
    scraped = request.load[0] + series[0].samples[-1][0] - _store_offset(evidence) + SCRAPE_S
    earliest = now + max(pause - step / 2, SCRAPE_S)
    return earliest + (scraped - earliest) % step


def _is_from_the_future(
    evidence: Evidence, request: dcgm.Request, found: dcgm.Found, now: float
) -> bool:
    """Then another clock than the store's stamps the samples, as it can behind Thanos."""
    latest = now + _store_offset(evidence) + CLOCK_MARGIN_S - request.load[0]
    return any(time > latest for each in found.telemetry.series for time, _ in each.samples)


def _reached_the_telemetry(judgement: Judgement) -> bool:
    layer = judgement.reason.layer
    unreachable = judgement.reason is Reason.PROMETHEUS_UNREACHABLE
    reached = layer in (Layer.ALL, Layer.EXPORTER, Layer.PROMETHEUS) and not unreachable
    return reached or judgement.evidence.fits is not None
