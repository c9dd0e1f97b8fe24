"""Do the series name the right pod, once, and without holes?"""

from migprobe.api.evidence import Holder, Sibling
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.api.spec import DRA
from migprobe.judge.cadence import CLOCK_SKEW_S
from migprobe.judge.case import Case, error, finding

GAP_SHARE = 0.1
FOR_THE_DEVICE_PLUGIN = (
    "GKE needs DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE=device-name, and a .shared resource must be "
    "in NVIDIA_RESOURCE_NAMES."
)
FOR_DRA = (
    "For DRA, also set KUBERNETES_ENABLE_DRA=true, and give the exporter a token with the right "
    "to read ResourceSlices. It reads resource.k8s.io/v1 from version 4.8.3."
)


def pod_is_named(case: Case) -> Finding | None:
    pod, holders = case.evidence.pod, case.telemetry.holders
    if pod is None or holders is None:
        return None
    if ours := case.burner_as_holder:
        return _renamed(ours)
    # Exporter 3.x keeps the last tenant's labels for up to an interval.
    start, end = case.collect + CLOCK_SKEW_S, case.load.end - CLOCK_SKEW_S
    other = next((each for each in holders if each.last >= start and each.first <= end), None)
    if elsewhere := naming_the_pod(case):
        wrong = f"the exporter gives that pod {elsewhere[0].name}"
    elif other:
        wrong = f"its series name {other.pod}"
    else:
        return finding(
            Reason.POD_LABELS_MISSING,
            Severity.WARNING,
            f"No series of {case.device_name} names the pod that held it, so its use cannot be "
            "charged to a workload.",
            "Set DCGM_EXPORTER_KUBERNETES=true, and mount the kubelet's pod-resources socket. "
            + (FOR_DRA if case.evidence.resource.startswith(DRA) else FOR_THE_DEVICE_PLUGIN),
        )
    return error(
        Reason.POD_LABELS_WRONG,
        f"{pod} held {case.device_name}, but {wrong}.",
        "Restart the DCGM exporter on this node. If the device is shared by time-slicing, the "
        "exporter names only one of its pods, unless KUBERNETES_VIRTUAL_GPUS=true.",
    )


def naming_the_pod(case: Case) -> list[Sibling]:
    return [each for each in case.telemetry.siblings if case.evidence.pod in each.pods]


def series_are_single(case: Case) -> Finding | None:
    telemetry = case.telemetry
    if telemetry.copies == 1:
        return None
    if "vgpu" in telemetry.copies_differ_in:
        return finding(
            Reason.DUPLICATE_SERIES,
            Severity.WARNING,
            f"The exporter gives the whole device's activity {telemetry.copies} times, once for "
            "each pod that shares it. A sum counts them all.",
            f"Take max by ({telemetry.spelling.uuid}, {telemetry.spelling.instance}) before any "
            "sum. They come from KUBERNETES_VIRTUAL_GPUS=true, and the scrape needs no fix.",
        )
    return finding(
        Reason.DUPLICATE_SERIES,
        Severity.WARNING,
        f"Prometheus has the device's activity {telemetry.copies} times, in series that differ in "
        f"{', '.join(telemetry.copies_differ_in)}. A sum counts them all.",
        "Scrape each exporter once, or let the store merge its replicas. Until then, use max.",
    )


def scrapes_succeeded(case: Case) -> Finding | None:
    missed, due = case.telemetry.missed_scrapes, case.load.end / case.cadence.scrape_seconds
    if missed < max(2, GAP_SHARE * due):
        return None
    return finding(
        Reason.SAMPLE_GAPS,
        Severity.WARNING,
        f"{missed} of about {due:.0f} samples are missing during the load.",
        "See the exporter's `up` and `scrape_duration_seconds` series, and its CPU limit.",
    )


def gpu_util_is_absent(case: Case) -> Finding | None:
    if case.device.instance is None or case.telemetry.has_gpu_util:
        return None
    return finding(
        Reason.GPU_UTIL_ABSENT_ON_MIG,
        Severity.NOTE,
        "A MIG slice has no GPU_UTIL, so panels that plot it are empty or 0.",
        "Plot the engine's activity in its place.",
    )


def _renamed(holder: Holder) -> Finding | None:
    if holder.label == "pod":
        return None
    return finding(
        Reason.POD_LABELS_RENAMED,
        Severity.NOTE,
        f"The workload's name is in the label {holder.label}, not pod.",
        f"Select and group by {holder.label}.",
    )
