"""Are there samples that can be judged?"""

from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.cadence import hold_needed
from migprobe.judge.case import Case, error, finding

FLAT = 0.05


def prometheus_answered(case: Case) -> Finding | None:
    if case.telemetry.error is None:
        return None
    return error(
        Reason.PROMETHEUS_UNREACHABLE,
        f"The load ran, but Prometheus gave no usable answer: {case.telemetry.error}",
        "Check the chart's prometheus.url, and that the operator's pod may reach it.",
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
    series = next((each for each in case.series if not case.sampled_enough(each)), None)
    if series is None:
        return None
    gap, last = case.longest_gap(series), series.samples[-1][0]
    if last < case.load.end:
        return error(
            Reason.TOO_FEW_SAMPLES,
            f"{series.metric} has no samples after second {last:.0f} of the load's "
            f"{case.load.end:.0f}.",
            "Check that the exporter on this node kept running, and see its `up` series.",
        )
    return error(
        Reason.TOO_FEW_SAMPLES,
        f"{series.metric} has {len(series.samples)} samples, up to {gap:.0f} s apart. With a "
        f"measurement every {case.collect} s, a level of {case.load.hold:.0f} s may never be seen.",
        f"Set spec.hold to at least {hold_needed(case.collect, gap):.0f}s, or set the chart's "
        "exporter.collectInterval and exporter.scrapeInterval to the real ones. If scrapes fail, "
        "see the exporter's `up` series.",
    )


def series_move(case: Case) -> Finding | None:
    full, half = case.report.phases
    for series in case.series:
        values = [value for _, value in series.samples]
        if max(values) - min(values) < FLAT * max(*values, FLAT):
            return error(
                Reason.PROFILING_STUCK,
                f"{series.metric} stayed at {values[0]:.0%} over {len(values)} samples, while the "
                f"load went from {full.busy:.0%} to {half.busy:.0%} to idle.",
                "Restart the DCGM exporter on this node, and the DCGM host engine if it runs "
                "apart. If the exporter collects less often than every "
                f"{case.collect} s, set the chart's "
                "exporter.collectInterval.",
            )
    return None
