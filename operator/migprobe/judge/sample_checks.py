"""Are there samples that can be judged?"""

import math
from itertools import pairwise
from statistics import median_low

from migprobe.api.evidence import Series
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.case import Case, error, finding
from migprobe.judge.fit import fit, respond
from migprobe.judge.timing import CLOCK_SKEW_S, JITTER, grace, hold_needed

FLAT = 0.05
SYNC_CLOCKS = "Synchronise the clocks of the GPU node, the control plane and Prometheus"


def prometheus_answered(case: Case) -> Finding | None:
    if case.telemetry.error is None:
        return None
    return error(
        Reason.PROMETHEUS_UNREACHABLE,
        f"The load ran, but Prometheus gave no answer: {case.telemetry.error}",
        "Check the chart's prometheus.url, and that the operator's pod may reach it.",
    )


def clocks_agree(case: Case) -> Finding | None:
    phases, evidence = case.report.phases, case.evidence
    early = evidence.started_at - phases[0].start
    late = phases[-1].end - (evidence.reported_at or phases[-1].end)
    if max(early, late) <= CLOCK_SKEW_S:
        return None
    return error(
        Reason.TELEMETRY_LATE,
        f"The node's clock is at least {max(early, late):.0f} s "
        f"{'behind' if early > late else 'ahead of'} the cluster's, so samples cannot be matched "
        "to the load.",
        f"{SYNC_CLOCKS}.",
    )


def series_exist(case: Case) -> Finding | None:
    telemetry = case.telemetry
    if telemetry.device_series or telemetry.series:
        return None
    message = f"Prometheus has no DCGM series for {case.device_name} during the load."
    if telemetry.layout:
        listed = ", ".join(f"{each.id} ({each.profile})" for each in telemetry.layout)
        return error(
            Reason.SERIES_MISSING,
            f"{message} It has series for instances {listed} of that GPU.",
            "Restart the DCGM exporter on this node: its view of the MIG layout is out of date.",
        )
    return error(
        Reason.SERIES_MISSING,
        message,
        "Check that the DCGM exporter runs on this node, and that Prometheus scrapes it and keeps "
        "its UUID and GPU_I_ID labels. The GPU Operator's dcgmExporter.serviceMonitor.enabled is "
        "off by default up to v26.3.",
    )


def profiling_is_exported(case: Case) -> Finding | None:
    if case.series and not case.judged_on_gpu_util:
        return None
    return finding(
        Reason.PROFILING_METRICS_MISSING,
        Severity.WARNING if case.series else Severity.ERROR,
        f"Prometheus has {case.telemetry.device_series} DCGM series for {case.device_name}, but "
        "no samples of engine or SM activity."
        + (" The GPU was judged on GPU_UTIL." if case.series else ""),
        "Add DCGM_FI_PROF_GR_ENGINE_ACTIVE to the exporter's counters file. If it is there, look "
        "for `Not collecting DCP metrics` in the exporter's log: before Hopper, profiling needs "
        "the SYS_ADMIN capability.",
    )


def samples_suffice(case: Case) -> Finding | None:
    series, collect = case.series[0], case.evidence.cadence.collect_seconds
    if case.sampled_enough(series):
        return None
    gap = case.longest_gap(series)
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{series.metric} has {len(series.samples)} samples, up to {gap:.0f} s apart. With a "
        f"measurement every {collect} s, a level of {case.load.hold:.0f} s may never be seen.",
        f"Set spec.hold to at least {hold_needed(collect, gap):.0f}s, or set the chart's "
        "exporter.collectInterval and exporter.scrapeInterval to the real ones. If scrapes fail, "
        "see the exporter's `up` series.",
    )


def series_move(case: Case) -> Finding | None:
    full, half = case.report.phases
    for series, _ in case.responses:
        values = [value for _, value in series.samples]
        if max(values) - min(values) < FLAT * max(*values, FLAT):
            return error(
                Reason.PROFILING_STUCK,
                f"{series.metric} stayed at {values[0]:.0%} over {len(values)} samples, while the "
                f"load went from {full.busy:.0%} to {half.busy:.0%} to idle.",
                "Restart the DCGM exporter on this node, and the DCGM host engine if it runs "
                "apart. If the exporter collects less often than every "
                f"{case.evidence.cadence.collect_seconds} s, set the chart's "
                "exporter.collectInterval.",
            )
    return None


def exporter_kept_its_interval(case: Case) -> Finding | None:
    series = case.series[0]
    if len({value for _, value in series.samples if value}) <= len(case.report.phases):
        return None  # a series that repeats each level exactly shows nothing of its interval
    changes = [time for (_, before), (time, value) in pairwise(series.samples) if value != before]
    interval = median_low(later - earlier for earlier, later in pairwise(changes))
    expected, gap = case.evidence.cadence.collect_seconds, case.longest_gap(series)
    if interval <= (1 + JITTER) * gap * math.ceil(expected / gap):
        return None
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{series.metric} changed about every {interval:.0f} s, where a measurement every "
        f"{expected} s was expected.",
        "Set the chart's exporter.collectInterval to the exporter's real one.",
    )


def timing_is_understood(case: Case) -> Finding | None:
    """Samples of another shape than the load's are no fault while their timing could be why."""
    series, response = case.responses[0]
    if response.has_shape_of_load(case.evidence.tolerance):
        return None
    return _shifted(case, series) or _unanchored(case, series)


def _shifted(case: Case, series: Series) -> Finding | None:
    cadence = case.evidence.cadence
    timing = fit(case.load, series.samples, cadence.collect_seconds, skew=grace(cadence))
    shifted = respond(case.load, series.samples, timing)
    if not shifted.has_shape_of_load(case.evidence.tolerance):
        return None
    return error(
        Reason.TELEMETRY_LATE,
        f"{series.metric} has the shape of the load only when shifted by {shifted.lag:.0f} s, "
        "which the exporter's timing does not explain.",
        f"{SYNC_CLOCKS}, and check the chart's exporter.collectInterval.",
    )


def _unanchored(case: Case, series: Series) -> Finding | None:
    _, response = case.responses[0]
    tolerance = case.evidence.tolerance
    if response.is_anchored(tolerance) or not response.is_proportional(2 * tolerance):
        return None
    fewest = min(reading.measurements for reading in response.readings)
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{series.metric} measured a load level only {fewest} time(s), and its samples between the "
        "levels do not confirm the timing.",
        f"Set spec.hold to {2 * case.load.hold:.0f}s, and check the chart's "
        "exporter.collectInterval.",
    )
