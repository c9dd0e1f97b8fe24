"""Does Prometheus have the device's activity at all?"""

import re

from migprobe.api.burner import Device
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.case import Case, error, finding

FIRST_WITH_PROFILING, FIRST_WITH_GPM = 7, 9
NO_PROFILING = re.compile(r"GeForce|TITAN|\bGRID\b|-\d+[ABCQ]$")
"""Consumer cards and vGPU profiles."""
ADD_THE_FIELD = "Add DCGM_FI_PROF_GR_ENGINE_ACTIVE to the exporter's counters file."


def prometheus_answered(case: Case) -> Finding | None:
    if case.telemetry.error is None:
        return None
    return error(
        Reason.PROMETHEUS_UNREACHABLE,
        f"The load ran, but Prometheus gave no usable answer: {case.telemetry.error}",
        "Check the chart's prometheus values, and that the operator's pod may reach it.",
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
    reason, cause, fix = _why_no_profiling(case)
    return finding(
        reason,
        Severity.WARNING if case.series else Severity.ERROR,
        f"Prometheus has {case.telemetry.device_series} DCGM series for {case.device_name}, but "
        f"no samples of engine or SM activity.{cause}"
        + (" The GPU was judged on GPU_UTIL." if case.series else ""),
        fix,
    )


def major_of(device: Device) -> int:
    number = re.match(r"\d+", device.compute_capability)
    return int(number[0]) if number else FIRST_WITH_GPM


def _why_no_profiling(case: Case) -> tuple[Reason, str, str]:
    device, major = case.device, major_of(case.device)
    if case.telemetry.has_profiling:
        return (
            Reason.PROFILING_METRICS_MISSING,
            " It has other profiling series.",
            f"{ADD_THE_FIELD} If it is there, its values are blank: run `dcgmi profile --resume`, "
            "and restart the exporter.",
        )
    if major < FIRST_WITH_PROFILING or NO_PROFILING.search(device.name):
        return (
            Reason.PROFILING_UNSUPPORTED,
            f" DCGM profiles data-centre GPUs from Volta on, and this is a {device.name}.",
            "Use GPU_UTIL for a whole GPU. On a vGPU, the host's administrator must enable "
            "profiling for the guest.",
        )
    if major < FIRST_WITH_GPM and device.profiling_admin_only:
        return (
            Reason.PROFILING_RESTRICTED,
            " The likely cause: the driver has RmProfilingAdminOnly: 1, its default, so before "
            "Hopper only an administrator may profile. The field may also be left out.",
            "Give the exporter the SYS_ADMIN capability. Or load the driver with "
            "NVreg_RestrictProfilingToAdminUsers=0: that is set on the host, where root in a "
            f"container cannot reach. Otherwise: {ADD_THE_FIELD}",
        )
    return (
        Reason.PROFILING_METRICS_MISSING,
        "",
        f"{ADD_THE_FIELD} If it is there, look for `Not collecting DCP metrics` in the exporter's "
        "log, and for a second DCGM or profiler on the node.",
    )
