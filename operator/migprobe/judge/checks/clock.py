"""Do the clocks agree? They are blamed only on a measurement, and so is the exporter."""

from migprobe.api.findings import Finding, Layer, Reason, Severity, Verdict
from migprobe.judge import clocks
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.case import Case, error, finding

SYNC_CLOCKS = "Synchronise the clocks of the GPU node, the control plane and Prometheus."
FIND_THE_QUEUE = "Look for a queue between the exporter and Prometheus, such as a collector."
TIMELESS = {Reason.VALUE_OUT_OF_RANGE, Reason.QUERY_INVALID}
"""No skew can cause these."""


def clocks_agree(case: Case) -> Finding | None:
    phases, evidence = case.report.phases, case.evidence
    if evidence.clocks and evidence.clocks.store is not None:
        if abs(skew := clocks.skew(evidence.clocks)) <= CLOCK_SKEW_S:
            return None
        return finding(
            Reason.TELEMETRY_LATE,
            Severity.WARNING,
            f"Prometheus's clock is {abs(skew):.0f} s {'ahead of' if skew > 0 else 'behind'} the "
            "node's. The samples' times were corrected by that.",
            SYNC_CLOCKS,
        )
    early = evidence.started_at - phases[0].start
    late = phases[-1].end - (evidence.reported_at or phases[-1].end)
    if max(early, late) <= CLOCK_SKEW_S:
        return None
    return error(
        Reason.TELEMETRY_LATE,
        f"The node's clock is at least {max(early, late):.0f} s "
        f"{'behind' if early > late else 'ahead of'} the cluster's, so samples cannot be matched "
        "to the load.",
        SYNC_CLOCKS,
    )


def pod_labels_are_on_time(case: Case) -> Finding | None:
    """They date the samples, where an earlier tenant's load could pass for ours."""
    if (ours := case.burner_as_holder) is None:
        return None
    holders, fit = case.telemetry.holders or [], case.fits[0]
    gone = next((time for time, _ in fit.samples if time > ours.last), case.load.end)
    if gone < case.load.end - CLOCK_SKEW_S and not fit.could_be_healthy:
        return error(
            Reason.TELEMETRY_LATE,
            f"The device's series stop naming the burner {case.load.end - gone:.0f} s before its "
            "load ended, so the clock that stamps the samples is behind the node's.",
            SYNC_CLOCKS,
        )
    due = case.collect + fit.longest_gap + CLOCK_SKEW_S
    if ours.first <= due:
        return None
    if fit.could_be_healthy and not any(each.first <= due < each.last for each in holders):
        return None  # only the labels were slow
    return error(
        Reason.TELEMETRY_LATE,
        f"The device's series first name the burner {ours.first:.0f} s into its load, where the "
        f"exporter's timing explains up to {due - 0.5:.0f} s.",
        fix_for_a_delay(case),
    )


def fix_for_a_delay(case: Case) -> str:
    if clocks.are_measured(case.evidence.clocks) or case.evidence.pod is None:
        return FIND_THE_QUEUE
    return f"{FIND_THE_QUEUE} The clocks were not measured, so compare them too."


def doubt_about(case: Case, fault: Finding) -> Finding | None:
    """Takes the place of a failure that a skew which could not be measured would give as well."""
    blames_telemetry = fault.layer in (Layer.EXPORTER, Layer.DASHBOARD)
    fails = fault.severity is Severity.ERROR and fault.reason.verdict is Verdict.FAILED
    if not (blames_telemetry and fails) or fault.reason in TIMELESS:
        return None
    measured = case.evidence.clocks
    if measured is None or clocks.are_measured(case.evidence.clocks) or case.burner_as_holder:
        return None
    whose = "Prometheus's" if measured.store is None else "The node's"
    return error(
        Reason.TELEMETRY_LATE,
        f"{whose} clock could not be measured, and no pod label dates the samples. If the clocks "
        f"agree, the cause is {fault.reason}: {fault.message}",
        f"Compare the clocks of the GPU node and Prometheus. If they agree: {fault.fix}",
    )
