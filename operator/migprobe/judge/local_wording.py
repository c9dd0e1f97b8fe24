"""Findings as they apply on one machine, where there is no pod, chart or Prometheus."""

import re

from migprobe.api.burner import Cause
from migprobe.api.evidence import Source
from migprobe.api.findings import Finding, Layer, Reason, Severity
from migprobe.judge.case import RUN_AGAIN, Case, finding
from migprobe.judge.checks.presence import FIRST_WITH_GPM, major_of

USE_THE_EXPORTER = "To check a DCGM exporter, add --exporter URL."
NVML_IS_WRONG = (
    "No exporter was involved. Check with `nvidia-smi` that nothing else uses the device, and "
    "send `migprobe report -o markdown` to NVIDIA or to the machine's provider."
)
HOST_SETTING = (
    "If it does, the host's owner must "
    "load the driver with NVreg_RestrictProfilingToAdminUsers=0, or give "
    "the container the SYS_ADMIN capability. Root in a container can change neither."
)
LOCAL_FIXES = {
    Cause.NO_PERMISSION: "Join the group that owns /dev/nvidia*, which `ls -l /dev/nvidia*` shows.",
    Cause.SHARED_BY_MPS: "Stop MPS with `echo quit | nvidia-cuda-mps-control` while no one needs "
    "it, and unset the CUDA_MPS_ variables.",
}
NO_PROFILING = (
    Reason.PROFILING_METRICS_MISSING,
    Reason.PROFILING_RESTRICTED,
    Reason.PROFILING_UNSUPPORTED,
)
REPLACED = {
    "Prometheus has": "The exporter has",
    "Set spec.hold to ([0-9]+)s": r"Set --hold to \1s",
    "spec.hold": "--hold",
    "another spec.load": "another --load",
    re.escape(RUN_AGAIN): "",
    "Read the burner pod's log in the operator's namespace": "Run `migburn` to see why",
    "Use a burner image that was built with": "Install migprobe with",
    "(Use )?the CUDA 12 burner image": "Install the cuda12 extra",
    "the burner image for": "the extra for",
    "Set the chart's burner.runtimeClassName [^,]*, and check": "Check",
    "set the chart's exporter.collectInterval": "set a longer --hold",
    "put this reason in spec.accept, and this correction in spec.queries and": "use this in",
    ", and that Prometheus scrapes it.*": ", and lists this device.",
    " on (the|this) node": "",
}


def reworded(case: Case, original: Finding) -> Finding | None:
    source, reason = case.telemetry.source, original.reason
    match reason:
        case Reason.EXTRA_DEVICES_VISIBLE:
            return None
        case Reason.NO_FREE_DEVICE:
            fix = "Choose another with --device, or load it all the same with --force."
            return finding(reason, original.severity, case.evidence.unscheduled or "", fix)
        case Reason.TELEMETRY_AGREES:
            fix = USE_THE_EXPORTER if source is Source.NVML else "Nothing to fix."
            return original.model_copy(update={"fix": fix})
        case Reason.PROMETHEUS_UNREACHABLE:
            message = f"The load was proven. {case.telemetry.error}"
            return finding(Reason.TOO_FEW_SAMPLES, Severity.ERROR, message, USE_THE_EXPORTER)
    if source is Source.NVML and reason in NO_PROFILING:
        return _only_plain_utilization(case, original)
    message, fix = original.message, original.fix
    for pattern, replacement in REPLACED.items():
        message, fix = (re.sub(pattern, replacement, text) for text in (message, fix))
    if (report := case.evidence.burner) and report.cause:
        fix = LOCAL_FIXES.get(report.cause, fix)
    if (
        source is Source.NVML
        and reason.layer is Layer.EXPORTER
        and original.severity is Severity.ERROR
    ):
        fix = NVML_IS_WRONG
    return finding(reason, original.severity, message, fix)


def _only_plain_utilization(case: Case, original: Finding) -> Finding:
    message = "NVML gave no engine or SM activity, so the GPU was judged on its plain utilization."
    if original.reason is Reason.PROFILING_RESTRICTED:
        message += (
            " The driver has RmProfilingAdminOnly: 1, its default, so in a container DCGM may "
            "read N/A for them, and ask for root although it is."
        )
        return finding(original.reason, Severity.NOTE, message, HOST_SETTING)
    if major_of(case.device) < FIRST_WITH_GPM:
        message += " That is usual before Hopper."
    return finding(original.reason, Severity.NOTE, message, USE_THE_EXPORTER)
