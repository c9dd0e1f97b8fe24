"""Does the device have activity series at all, with values and times that can be judged?"""

import re

from migprobe.api.evidence import Source
from migprobe.api.findings import Reason
from migprobe.dcgm import cards
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.case import Case
from migprobe.judge.fit.series import SAME
from migprobe.judge.found import Found, found


def series_exist(case: Case) -> Found | None:
    telemetry = case.telemetry
    if telemetry.device_series or telemetry.series:
        return None
    variant = "old_layout" if telemetry.layout else ""
    return found(Reason.SERIES_MISSING, variant, device=case.device_name, layout=telemetry.layout)


def profiling_is_exported(case: Case) -> Found | None:
    if case.series and not case.judged_on_gpu_util:
        return None
    device, telemetry = case.device, case.telemetry
    number = re.match(r"\d+", device.compute_capability)
    major = int(number[0]) if number else cards.FIRST_WITH_GPM
    cannot_profile = cards.has_no_profiling(device.name) or cards.is_vgpu(device.name)
    reason, variant = Reason.PROFILING_METRICS_MISSING, "gpu_util" if case.series else ""
    if telemetry.has_profiling:
        variant = "blank_gpu_util" if case.series else "blank"
    elif major < cards.FIRST_WITH_PROFILING or cannot_profile:
        reason = Reason.PROFILING_UNSUPPORTED
    elif major < cards.FIRST_WITH_GPM and device.profiling_admin_only:
        reason = Reason.PROFILING_RESTRICTED
    return found(
        reason,
        "nvml" if case.series and telemetry.source is Source.NVML else variant,
        series=telemetry.device_series,
        device=case.device_name,
        model=device.name,
        judged_on_gpu_util=bool(case.series),
        before_hopper=major < cards.FIRST_WITH_GPM,
    )


def values_are_ratios(case: Case) -> Found | None:
    for series in case.series:
        during = [value for time, value in series.samples if time > 0]
        if wrong := [value for value in during if not -SAME <= value <= 1 + case.tolerance]:
            counts = {"wrong": len(wrong), "samples": len(during), "value": max(wrong, key=abs)}
            return found(Reason.VALUE_OUT_OF_RANGE, metric=series.metric, **counts)
    return None


def pod_labels_are_on_time(case: Case) -> Found | None:
    """Detects late samples by when the burner's pod label first appears."""
    if (ours := case.burner_as_holder) is None:
        return None
    holders, fit = case.telemetry.holders or [], case.fits[0]
    gone = next((time for time, _ in fit.samples if time > ours.last), case.load.end)
    if gone < case.load.end - CLOCK_SKEW_S and not fit.could_be_healthy:
        return found(Reason.TELEMETRY_LATE, "labels_early", early=case.load.end - gone)
    due = case.label_due
    if ours.first <= due:
        return None
    if fit.could_be_healthy and not any(each.first <= due < each.last for each in holders):
        return None  # only the labels were slow
    times = {"first": ours.first, "due": due - 0.5}
    return found(Reason.TELEMETRY_LATE, "labels_late", clocks_unknown=case.clocks_unknown, **times)


CHECKS = (series_exist, profiling_is_exported, values_are_ratios, pod_labels_are_on_time)
