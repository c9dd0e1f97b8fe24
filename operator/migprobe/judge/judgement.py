"""Runs the checks in order. The first error gives the verdict, and a pass needs them all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice

from migprobe.api.evidence import Evidence, Fit, Level, Source
from migprobe.api.findings import ACCEPTABLE, WORDS_BYTES, Finding, Layer, Reason, Severity, Verdict
from migprobe.api.model import one_line
from migprobe.api.status import RunStatus
from migprobe.judge import local_wording
from migprobe.judge.case import Case, Check, SeriesCheck
from migprobe.judge.checks import burner as burner_checks
from migprobe.judge.checks import clock as clock_checks
from migprobe.judge.checks import cluster as cluster_checks
from migprobe.judge.checks import device as device_checks
from migprobe.judge.checks import gain as gain_checks
from migprobe.judge.checks import health as health_checks
from migprobe.judge.checks import label as label_checks
from migprobe.judge.checks import load as load_checks
from migprobe.judge.checks import presence as presence_checks
from migprobe.judge.checks import query as query_checks
from migprobe.judge.checks import rest as rest_checks
from migprobe.judge.checks import sample as sample_checks
from migprobe.judge.checks import timing as timing_checks
from migprobe.judge.checks import window as window_checks
from migprobe.judge.fit.alignment import read_at
from migprobe.judge.fit.series import SeriesFit

# Each list ends at its first error. An error in this one leaves nothing more to judge.
LOAD_CHECKS: tuple[Check, ...] = (
    burner_checks.results_are_exact,
    health_checks.devices_are_healthy,
    cluster_checks.nodes_are_in_service,
    cluster_checks.resource_is_offered,
    cluster_checks.pod_was_placed,
    cluster_checks.pod_kept_its_device,
    burner_checks.device_is_free_of_mps,
    burner_checks.burner_finished,
    device_checks.only_its_device_is_visible,
    device_checks.device_is_the_one_requested,
    device_checks.clocks_were_not_held_down,
    device_checks.instance_is_undivided,
    load_checks.kernel_was_not_paused,
    load_checks.load_was_reached,
    load_checks.levels_were_held,
    presence_checks.prometheus_answered,
    clock_checks.clocks_agree,
)
DEVICE_CHECKS: tuple[Check, ...] = (
    presence_checks.series_exist,
    presence_checks.profiling_is_exported,
    sample_checks.values_are_ratios,
    clock_checks.pod_labels_are_on_time,
    sample_checks.siblings_are_their_own,
    sample_checks.load_shows_on_its_device,
)
SERIES_CHECKS: tuple[SeriesCheck, ...] = (
    timing_checks.field_kept_its_interval,
    gain_checks.series_rises_with_the_load,
    timing_checks.samples_are_on_time,
    sample_checks.series_moves,
    timing_checks.interval_is_known,
    timing_checks.accounts_agree,
    window_checks.no_window_was_stretched,
    gain_checks.series_follows_the_load,
)
# These do not depend on each other.
LABEL_CHECKS: tuple[Check, ...] = (
    label_checks.pod_is_named,
    label_checks.series_are_single,
    label_checks.scrapes_succeeded,
    label_checks.gpu_util_is_absent,
)
MISREAD = {
    Reason.SCALED_TO_SMALLEST_SLICE,
    Reason.SCALED_TO_WHOLE_GPU,
    Reason.READS_LOW,
    Reason.READS_HIGH,
}
"""The series saw both levels, and gave the wrong values."""

UNDOING = {Reason.ACTIVE_AT_REST, Reason.BURNERS_IN_STEP, Reason.TELEMETRY_LATE}
"""With one of these, right readings at both levels do not clear the exporter."""

FIRM = {
    Reason.SCALED_TO_SMALLEST_SLICE,
    Reason.SCALED_TO_WHOLE_GPU,
    Reason.VALUE_OUT_OF_RANGE,
    Reason.MIRRORED_ON_SIBLINGS,
    Reason.QUERY_INVALID,
}
"""These rest on what is there. Any other fault of the telemetry may be a sample yet to come."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    findings: list[Finding]
    """The one that decides comes first."""
    evidence: Evidence
    """What was judged, with the derived fields filled in."""
    awaits_rest: bool = False
    """Whether a series has yet to come down from the load."""

    @property
    def reason(self) -> Reason:
        return self.findings[0].reason

    @property
    def could_change(self) -> bool:
        """Whether samples that have yet to come may matter."""
        return self.awaits_rest or any(map(_could_change, self.findings))

    def as_status(self, pod: str | None = None) -> RunStatus:
        return RunStatus(
            verdict=self.verdict,
            reason=self.reason,
            message=self.findings[0].message,
            findings=self.findings,
            evidence=self.evidence,
            pod=pod,
        )


def judge(evidence: Evidence) -> Judgement:
    case = Case(evidence)
    judgement = _judge(case)
    if case.telemetry.source is Source.PROMETHEUS:
        return judgement
    findings = filter(None, (local_wording.reworded(case, each) for each in judgement.findings))
    return replace(judgement, findings=list(findings))


def _judge(case: Case) -> Judgement:
    evidence = case.evidence
    findings = _until_an_error(case, LOAD_CHECKS)
    if _error_in(findings):
        return Judgement(findings[-1].reason.verdict, _ranked(findings), _derive(case, False))

    findings += _activity_findings(case)
    fault = _error_in(findings)
    measured = bool(case.measured) and (fault is None or fault.reason in MISREAD)
    copy = None if fault else _copy_of(case)
    copy_fault = _fault_of_the_copy(copy) if copy else None
    findings += filter(None, [copy_fault])
    is_accepted = bool(fault and fault.reason in evidence.accept)
    if measured and is_accepted:
        findings += filter(None, [gain_checks.others_share_the_defect(case)])
    if measured:
        findings += filter(None, [rest_checks.series_come_to_rest(case)])
    if fault is None or fault.reason not in (Reason.SERIES_MISSING, Reason.TELEMETRY_LATE):
        findings += filter(None, (check(case) for check in LABEL_CHECKS))
    findings += query_checks.query_findings(case, levels_are_known=measured)
    findings = [_accepting(each, evidence.accept) for each in findings]
    if measured and not _error_in(findings):
        findings += filter(None, [sample_checks.load_is_told_from_others(case)])
    findings = _ranked(clock_checks.doubt_about(case, each) or each for each in findings)

    errors = [each for each in findings if each.severity is Severity.ERROR]
    # Accepting a defect cannot make up for a load that the series never showed.
    verdict = Verdict.PASSED if measured else Verdict.INCONCLUSIVE
    verdict = errors[0].reason.verdict if errors else verdict
    if fault is None and not any(each.reason in UNDOING for each in errors):
        # After the errors, it tells the reader that the exporter is not to blame.
        findings.insert(len(errors), gain_checks.agreement(case))
    if verdict is Verdict.PASSED:
        findings[0] = _adding(findings[0], rest_checks.summary(case))
    if measured and (names := query_checks.agreeing(case)):
        findings[0] = _adding(findings[0], f"Queries that follow the load: {', '.join(names)}.")
    awaits_rest = (
        measured
        and (fault is None or is_accepted)
        and any(map(rest_checks.is_awaited, filter(None, (case, copy))))
    )
    derived = _derive(case, measured, True, bool(copy_fault))
    return Judgement(verdict, findings, derived, awaits_rest)


def _activity_findings(case: Case) -> list[Finding]:
    findings = _until_an_error(case, DEVICE_CHECKS)
    if _error_in(findings):
        return findings
    faults = (_fault_of(case, fit) for fit in case.fits)
    if deciding := next(faults):
        return [*findings, deciding]
    # A doubt about one of the others must not hide the failure of the next.
    others = sorted(filter(None, faults), key=lambda f: f.reason.verdict is not Verdict.FAILED)
    return findings + others[:1]


def _fault_of(case: Case, fit: SeriesFit) -> Finding | None:
    deciding = case.fits[0]
    # Most fields share a timer, and then the deciding series shows which samples to read.
    is_seen = fit is not deciding and fit.response.complete
    if is_seen and fit.is_right(read_at(fit.samples, deciding.response)):
        return None
    return next(filter(None, (check(case, fit) for check in SERIES_CHECKS)), None)


def _copy_of(case: Case) -> Case | None:
    """As if the duplicate that differs most were the device's only series."""
    telemetry = case.evidence.telemetry
    if telemetry is None or telemetry.other_copy is None:
        return None
    alone = telemetry.model_copy(update={"series": [telemetry.other_copy], "siblings": []})
    copy = Case(case.evidence.model_copy(update={"telemetry": alone}))
    return copy if copy.series else None


def _fault_of_the_copy(copy: Case) -> Finding | None:
    fault = _error_in(_activity_findings(copy)) or rest_checks.series_come_to_rest(copy)
    if fault is None or fault.reason.verdict is not Verdict.FAILED:
        return None
    return fault.model_copy(update={"message": f"In a duplicate of the series: {fault.message}"})


def _adding(finding: Finding, sentence: str) -> Finding:
    message = one_line(f"{finding.message} {sentence}", WORDS_BYTES)
    return finding.model_copy(update={"message": message})


def _until_an_error(case: Case, checks: Iterable[Check]) -> list[Finding]:
    findings = []
    for finding in filter(None, (check(case) for check in checks)):
        findings.append(finding)
        if finding.severity is Severity.ERROR:
            break
    return findings


def _error_in(findings: Iterable[Finding]) -> Finding | None:
    return next((each for each in findings if each.severity is Severity.ERROR), None)


def _accepting(finding: Finding, accept: list[Reason]) -> Finding:
    if finding.severity is Severity.ERROR and finding.reason in set(accept) & set(ACCEPTABLE):
        accepted = {"severity": Severity.WARNING, "accepted": True}
        return finding.model_copy(update=accepted | {"message": f"Accepted: {finding.message}"})
    return finding


def _ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (list(Severity).index(f.severity), not f.accepted))


def _derive(
    case: Case, measured: bool, reached_series: bool = False, copy_is_wrong: bool = False
) -> Evidence:
    """Unless the levels were measured, the load or the timing is in doubt, and a gain misleads."""
    fits = _fits(case) if measured else None
    derived: dict[str, object] = {"fits": fits, "gain": fits[0].gain if fits else None}
    if telemetry := case.evidence.telemetry:
        blamed = (
            (sample_checks.mirroring(case), sample_checks.following(case)) if reached_series else ()
        )
        first = chain(*(islice(each, 1) for each in blamed), label_checks.naming_the_pod(case)[:1])
        kept = list({each.name: each for each in first}.values())
        copy = telemetry.other_copy if copy_is_wrong else None
        derived["telemetry"] = telemetry.model_copy(update={"siblings": kept, "other_copy": copy})
    return case.evidence.model_copy(update=derived)


def _fits(case: Case) -> list[Fit]:
    def stored(fit: SeriesFit) -> Fit:
        response, rest = fit.response, rest_checks.rest_of(case, fit)
        return Fit(
            metric=fit.metric,
            gain=round(response.gain, 3),
            levels=[Level(load=r.load, reported=round(r.reported, 4)) for r in response.readings],
            at_rest=round(rest.reading, 4) if isinstance(rest, rest_checks.Rest) else None,
            lag_seconds=round(fit.explanations[0].lag, 1),
        )

    return [stored(fit) for fit in case.measured]


def _could_change(finding: Finding) -> bool:
    if finding.severity is not Severity.ERROR and not finding.accepted:
        return False
    layers = (Layer.EXPORTER, Layer.PROMETHEUS, Layer.DASHBOARD)
    # Samples can still show that a shortfall is a neighbour's doing.
    waits = finding.layer in layers or finding.reason is Reason.LOAD_FELL_SHORT
    return waits and finding.reason not in FIRM
