"""Do the series name the right pod, once, and without holes?"""

from migprobe.api.evidence import Evidence, Sibling
from migprobe.api.findings import Reason
from migprobe.api.spec import DRA
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.case import Case
from migprobe.judge.found import Found, found

GAP_SHARE = 0.1


def pod_is_named(case: Case) -> Found | None:
    pod, holders = case.evidence.pod, case.telemetry.holders
    if pod is None or holders is None:
        return None
    if ours := case.burner_as_holder:
        return None if ours.label == "pod" else found(Reason.POD_LABELS_RENAMED, label=ours.label)
    # Exporter 3.x keeps the last tenant's labels for up to an interval.
    start, end = case.collect + CLOCK_SKEW_S, case.load.end - CLOCK_SKEW_S
    other = next((each for each in holders if each.last >= start and each.first <= end), None)
    facts = {"pod": pod, "device": case.device_name}
    if elsewhere := naming_the_pod(case.evidence):
        return found(Reason.POD_LABELS_WRONG, "other_device", sibling=elsewhere[0].name, **facts)
    if other:
        return found(Reason.POD_LABELS_WRONG, "other_pod", other_pod=other.pod, **facts)
    variant = "dra" if case.evidence.resource.startswith(DRA) else "device_plugin"
    return found(Reason.POD_LABELS_MISSING, variant, device=case.device_name)


def series_are_single(case: Case) -> Found | None:
    telemetry = case.telemetry
    copies, labels = telemetry.copies, telemetry.copies_differ_in
    if copies == 1:
        return None
    if "vgpu" in labels:
        return found(
            Reason.DUPLICATE_SERIES, "one_per_pod", copies=copies, spelling=telemetry.spelling
        )
    return found(Reason.DUPLICATE_SERIES, copies=copies, labels=labels)


def scrapes_succeeded(case: Case) -> Found | None:
    missed, due = case.telemetry.missed_scrapes, case.load.end / case.cadence.scrape_seconds
    if missed < max(2, GAP_SHARE * due):
        return None
    return found(Reason.SAMPLE_GAPS, missed=missed, due=due)


def gpu_util_is_absent(case: Case) -> Found | None:
    if case.device.instance is None or case.telemetry.has_gpu_util:
        return None
    return found(Reason.GPU_UTIL_ABSENT_ON_MIG)


# All of these run, since none depends on another.
CHECKS = (pod_is_named, series_are_single, scrapes_succeeded, gpu_util_is_absent)


def naming_the_pod(evidence: Evidence) -> list[Sibling]:
    siblings = evidence.telemetry.siblings if evidence.telemetry else []
    return [each for each in siblings if evidence.pod in each.pods]
