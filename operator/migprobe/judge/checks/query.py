"""Do the probe's dashboard queries follow the load, and if not, why?"""

from collections.abc import Iterator

from migprobe.api.evidence import Answer, Line, Scope, Signal
from migprobe.api.findings import Finding, Reason
from migprobe.judge.cadence import patience
from migprobe.judge.case import Case, error
from migprobe.judge.checks.gain import known_scale
from migprobe.judge.checks.timing import accounts_agree, longer_hold
from migprobe.judge.fit.response import Reading, Response
from migprobe.judge.fit.series import SeriesFit
from migprobe.judge.promql import corrected_for_layout, of_device
from migprobe.promql.parsing import Outline

NEAR = 0.12
RULE_INTERVAL_S = 60
"""Prometheus's default."""
RATES = {"rate", "irate", "increase"}
NOT_ON_MIG = ("GPU_UTIL", "MEM_COPY_UTIL")


def instants(case: Case, expr: str = "") -> list[float]:
    """The last moments at which the raw series showed each level, while the pod ran if it can."""
    if not case.measured:
        return [case.load.full.end, case.load.end]
    fit = _source(case, expr)
    # Duplicates are scraped at other times, and only by a level's last sample do all show it.
    is_last = case.telemetry.copies > 1 and not _selects_the_pod(case, expr)
    return [
        max(
            (time for time in each.times if is_last or _has_the_pod(case, time)),
            default=each.times[0],
        )
        for each in fit.response.readings
    ]


def _has_the_pod(case: Case, time: float) -> bool:
    burner = case.burner_as_holder
    return time < case.load.end and (burner is None or time <= burner.last)


def spans(case: Case) -> list[tuple[float, float]]:
    """From the first sample of each level until the sample after its instant."""
    if not case.measured:
        return []
    fit, step = case.measured[0], case.cadence.scrape_seconds
    readings = zip(fit.response.readings, instants(case), strict=True)

    def until(instant: float) -> float:
        # An interval that was not measured can be longer than the samples' own.
        gaps = (time - instant for time, _ in fit.samples if time > instant)
        return instant + 0.9 * min(next(gaps, step), step)

    return [(reading.times[0], until(instant)) for reading, instant in readings]


def suggestion(case: Case) -> str | None:
    """A query that should agree. It is offered only once it has been run, and did."""
    if not case.measured:
        return None
    fit = case.measured[0]
    scale = known_scale(case, fit)
    if scale and scale.reason is Reason.SCALED_TO_SMALLEST_SLICE:
        return corrected_for_layout(fit.metric, case.telemetry)
    query = of_device(fit.metric, case.telemetry)
    return f"{query} / {scale.gain:.4g}" if scale else query


def agreeing(case: Case) -> list[str]:
    answers = case.evidence.dashboard.answers if case.evidence.dashboard else []
    return [answer.name for answer in answers if _agrees(case, answer)]


def query_findings(case: Case, levels_are_known: bool) -> Iterator[Finding]:
    dashboard = case.evidence.dashboard
    for answer in dashboard.answers if dashboard else ():
        name = f"The query {answer.name}"
        if answer.error:
            yield error(Reason.QUERY_INVALID, f"{name} was refused: {answer.error}", "Correct it.")
        elif answer.unanswered:
            message = f"{name} got no usable answer: {answer.unanswered}"
            yield error(
                Reason.PROMETHEUS_UNREACHABLE, message, "Try it by hand: it may be too slow."
            )
        elif not answer.lines:
            message = f"{name} gave no series for the device under load. {_why_empty(case, answer)}"
            yield error(Reason.QUERY_EMPTY, message, _fix(case))
        elif levels_are_known and not _agrees(case, answer):
            yield _doubt(case, answer) or _disagreement(case, answer)


def _agrees(case: Case, answer: Answer) -> bool:
    return any(_follows(case, answer, e) and not _may_be_anothers(case, e) for e in answer.lines)


def _follows(case: Case, answer: Answer, line: Line) -> bool:
    return any(
        _against(case, answer, line, e).is_right(1, case.tolerance) for e in _due(case, answer)
    )


def _due(case: Case, answer: Answer) -> Iterator[list[float]]:
    """The true load, and what the healthy series behind the query read at the same instants."""
    yield [case.load.full.busy, case.load.half.busy]
    metrics = Outline.of(answer.expr).metrics
    names_a_rule = not metrics or any(not each.upper().startswith("DCGM_") for each in metrics)
    times = _instants_of(case, answer)
    for fit in _named(case, answer.expr) or (case.measured if names_a_rule else ()):
        if fit.is_right(fit.response):
            levels = zip(times, fit.response.readings, strict=True)
            yield [_shown_at(fit, time, level) for time, level in levels]


def _shown_at(fit: SeriesFit, instant: float, level: Reading) -> float:
    """A rule runs between two scrapes, and reads the earlier."""
    earlier = [sample for sample in fit.samples if sample[0] <= instant]
    return earlier[-1][1] if earlier and earlier[-1][0] in level.times else level.reported


def _named(case: Case, expr: str) -> list[SeriesFit]:
    """Also GPU_UTIL, which is otherwise judged only for want of engine and SM activity."""
    metrics = {each.upper() for each in Outline.of(expr).metrics}
    others = (each for each in case.telemetry.series if each.samples and each not in case.series)
    fits = (*case.fits, *(case.fit(each) for each in others if each.signal is Signal.GPU_UTIL))
    return [each for each in fits if each.metric.upper() in metrics]


def _source(case: Case, expr: str) -> SeriesFit:
    return next((each for each in _named(case, expr) if each.response.complete), case.measured[0])


def _instants_of(case: Case, answer: Answer) -> list[float]:
    return answer.instants or instants(case)


def _against(case: Case, answer: Answer, line: Line, due: list[float]) -> Response:
    full, half = (
        Reading(level, () if value is None else (value / answer.full_scale,))
        for level, value in zip(due, (line.full, line.half), strict=True)
    )
    return Response(full, half)


def _may_be_anothers(case: Case, line: Line) -> bool:
    others = case.evidence.other_burners
    if line.scope in (None, Scope.DEVICE):
        return False
    # Burners that began after this one had ended are not counted.
    if line.delay:
        return True
    return bool(others and (others.on_node or (others.elsewhere and line.scope is Scope.CLUSTER)))


def _doubt(case: Case, answer: Answer) -> Finding | None:
    name, line = f"The query {answer.name}", answer.lines[0]
    if any(_follows(case, answer, each) for each in answer.lines):
        return error(
            Reason.BURNERS_IN_STEP,
            f"{name} follows the load, but does not select this device, so it may show another "
            "burner's.",
            "Select the device with $uuid and $gi.",
        )
    if answer.missed_a_level:
        return error(
            Reason.TOO_FEW_SAMPLES,
            f"{name} reads a recording rule that was not evaluated while a level showed.",
            f"{longer_hold(case, case.load.hold + RULE_INTERVAL_S)} Or run the rule more often.",
        )
    if case.telemetry.copies > 1 and _is_a_step_behind(case, answer, line):
        return error(
            Reason.TOO_FEW_SAMPLES,
            f"{name} may have read a duplicate of the series that was a scrape behind.",
            longer_hold(case, case.load.hold + 2 * case.collect),
        )
    spot = (each for each in _named(case, answer.expr) if each not in case.fits)
    if doubt := next(filter(None, (accounts_agree(case, each) for each in spot)), None):
        return doubt
    dues = _due(case, answer)
    if all(_against(case, answer, line, e).full.is_wrong(1, case.tolerance) for e in dues):
        return None
    is_late = not _has_the_pod(case, _instants_of(case, answer)[1])
    if line.half is not None or not (is_late and _selects_the_pod(case, answer.expr)):
        return None
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{name} selects the burner's pod, which ended before the second level showed.",
        longer_hold(case, case.load.hold + patience(case.cadence)),
    )


def _is_a_step_behind(case: Case, answer: Answer, line: Line) -> bool:
    """Whether both values are among those that the raw series had around their instants."""
    samples, step = _source(case, answer.expr).samples, case.cadence.scrape_seconds
    for instant, value in zip(_instants_of(case, answer), (line.full, line.half), strict=True):
        reach = 3 * step + case.collect
        near = [each for time, each in samples if -reach <= time - instant <= reach / 2]
        if value is None or not near:
            return False
        if not (1 - NEAR) * min(near) <= value / answer.full_scale <= (1 + NEAR) * max(near):
            return False
    return True


def _disagreement(case: Case, answer: Answer) -> Finding:
    line = answer.lines[0]
    second = "nothing" if line.half is None else f"{line.half:.3g}"
    return error(
        Reason.QUERY_DISAGREES,
        f"The query {answer.name} gave {line.full:.3g} at full load and {second} at "
        f"{case.load.half.busy:.0%} load, where {answer.full_scale:g} is full scale. "
        f"{_why_wrong(case, answer, line)}",
        _fix(case),
    )


def _selects_the_pod(case: Case, expr: str) -> bool:
    namespace, _, pod = (case.evidence.pod or "?/?").partition("/")
    selected = Outline.of(expr).selected
    return any(v == pod or ("namespace" in name and v == namespace) for name, v in selected)


def _why_empty(case: Case, answer: Answer) -> str:
    query = Outline.of(answer.expr)
    if cause := _gpu_util_on_mig(case, query):
        return cause
    if answer.absent_metrics:
        have = f" It has {case.series[0].metric}." if case.series else ""
        return f"The device has no {', '.join(answer.absent_metrics)}.{have}"
    holder, by_pod = case.burner_as_holder, {"pod", "namespace"} & dict(query.selected).keys()
    if by_pod and not (holder and holder.label == "pod"):
        where = f"in {holder.label}" if holder else "in no label"
        return f"It selects by pod or namespace, but the workload's name is {where}."
    return "Its labels match none of the device's series, or a series that it joins is absent."


def _why_wrong(case: Case, answer: Answer, line: Line) -> str:
    query = Outline.of(answer.expr)
    if cause := _gpu_util_on_mig(case, query):
        return cause
    fit = _source(case, answer.expr)
    raw, copies = fit.response, case.telemetry.copies
    ratio = line.full / answer.full_scale / raw.full.reported if raw.full.reported > 0 else 0
    # Against the exporter's reading, or the true load if the query corrects that.
    ratios = ratio, line.full / answer.full_scale
    if RATES & query.operations:
        return "It takes a rate of DCGM's activity, which is a gauge."
    if any(_near(each, 100) for each in ratios):
        return "It gives a percentage: set fullScale to 100, or the panel's unit to percent."
    if any(_near(each, 0.01) for each in ratios):
        return "It gives a ratio from 0 to 1, where a percentage is expected."
    if ratio > 1 + NEAR and "sum" in query.operations:
        if copies > 1 and ratio > copies * (1 - NEAR):
            return f"It counts the device {copies} times, once for each duplicate series."
        return "It adds other series to the device's, such as its parent's or its siblings'."
    if query.longest_range > case.load.hold - case.collect:
        held = f"a level lasted {case.load.hold:.0f} s"
        return f"It looks back over {query.longest_range:g} s, and {held}."
    narrowed = case.telemetry.spelling.instance in dict(query.selected)
    is_wide = not (narrowed or _selects_the_pod(case, answer.expr))
    if "avg" in query.operations and (is_wide or line.scope is Scope.CLUSTER):
        slices = len(case.telemetry.layout) if is_wide else 1
        others = f"all {slices} slices of the GPU, or more" if slices > 1 else "other devices"
        return f"It averages the loaded device with {others}."
    if abs(ratio - 1) > case.tolerance:
        return f"That is {ratio:.3g} times the exporter's own reading."
    if line.half is None:
        return "Its series ends before the second level."
    if _near(line.half / answer.full_scale, raw.half.reported) and fit.is_wrong(raw):
        return "It repeats the exporter's series, which is wrong itself."
    if _may_be_anothers(case, line):
        return "It does not select this device, and may show another burner's."
    return f"At the second level, the exporter's own series read {raw.half.reported:.0%}."


def _gpu_util_on_mig(case: Case, query: Outline) -> str | None:
    if case.device.instance and any(
        e in name.upper() for e in NOT_ON_MIG for name in query.metrics
    ):
        return "It uses GPU_UTIL or MEM_COPY_UTIL, which do not exist on MIG."
    return None


def _near(value: float, target: float) -> bool:
    return abs(value - target) <= NEAR * target


def _fix(case: Case) -> str:
    tried = case.evidence.dashboard.suggestion if case.evidence.dashboard else None
    if tried and case.measured and _agrees(case, tried):
        scale = f"with fullScale {tried.full_scale:g}"
        return f"This was run against the same load, and {scale} it agrees: {suggestion(case)}"
    if case.measured and case.measured[0].is_right(case.measured[0].response):
        return f"Start from {case.measured[0].metric}, which follows the load."
    return "No query can agree until the exporter's own series does."
