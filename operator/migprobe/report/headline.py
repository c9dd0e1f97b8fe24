"""The verdict in a sentence. It holds no outside text."""

from migprobe.api.evidence import Level, Source
from migprobe.api.findings import Reason, Verdict
from migprobe.api.status import STATES, Covered, IdleReason, Situation, Stage, StalledReason, Status
from migprobe.report.chain import source_of

READERS = {
    Source.PROMETHEUS: "The exporter",
    Source.EXPORTER: "The exporter",
    Source.NVML: "NVML",
}
MEANINGS: dict[Reason | Situation, str] = {
    Reason.TELEMETRY_AGREES: "{reader} follows the true load",
    Reason.RESOURCE_NOT_OFFERED: "No load ran, since no node offers the resource",
    Reason.NO_FREE_DEVICE: "No load ran, since no device was free",
    Reason.PREEMPTED: "The burner had to give its device up",
    Reason.NODE_IN_MAINTENANCE: "The probe stood back for maintenance",
    Reason.OPERATOR_ERROR: "The operator could not finish or read the run",
    Reason.COVERAGE_INCOMPLETE: "Some of the resources went unchecked",
    Reason.BURNER_FAILED: "The burner could not play its load",
    Reason.BURNERS_IN_STEP: "The load cannot be told from another burner's",
    Reason.WRONG_RESULTS: "The GPU computes wrong results",
    Reason.DEVICE_UNHEALTHY: "The device plugin has marked a device as unhealthy",
    Reason.NO_HEALTHY_DEVICE: "The node's devices are all unhealthy, or its device plugin is down",
    Reason.WRONG_DEVICE: "The burner did not get the device that it asked for",
    Reason.LOAD_FELL_SHORT: "The device does less work than it should",
    Reason.THROTTLED: "Heat or the power supply holds the GPU back",
    Reason.SHARED_DEVICE: "Another process on the device spoiled the measurement",
    Reason.SERIES_MISSING: "The telemetry has no series for the device",
    Reason.PROFILING_METRICS_MISSING: "{reader} gives no activity for the device",
    Reason.PROFILING_RESTRICTED: "{reader} is probably not allowed to read the GPU's counters",
    Reason.PROFILING_UNSUPPORTED: "{reader} probably cannot profile this device",
    Reason.PROFILING_STUCK: "{reader} gives a value that does not move with the load",
    Reason.SCALED_TO_SMALLEST_SLICE: "{reader} reads low, as if scaled to the GPU's smallest slice",
    Reason.SCALED_TO_WHOLE_GPU: "{reader} reads low, as if scaled to the whole GPU",
    Reason.READS_LOW: "{reader} reads below the true load",
    Reason.READS_HIGH: "{reader} reads above the true load",
    Reason.ACTIVE_AT_REST: "{reader} shows activity on an idle device",
    Reason.VALUE_OUT_OF_RANGE: "{reader} gives a ratio outside 0 to 1",
    Reason.WRONG_SLICE: "{reader} shows the load on another device",
    Reason.MIRRORED_ON_SIBLINGS: "{reader} shows the load on slices that were not loaded",
    Reason.POD_LABELS_WRONG: "{reader} charges the load to the wrong pod",
    Reason.PROMETHEUS_UNREACHABLE: "The load ran, but a request for its samples went unanswered",
    Reason.TOO_FEW_SAMPLES: "The load ran, but there are too few samples to judge",
    Reason.TELEMETRY_LATE: "The load ran, but the samples cannot be matched to it in time",
    Reason.QUERY_EMPTY: "A dashboard query gives nothing for the loaded device",
    Reason.QUERY_DISAGREES: "A dashboard query does not follow the load",
    Reason.QUERY_INVALID: "A dashboard query could not be run",
    Stage.QUEUED: "The run is waiting for its turn",
    Stage.STARTING: "The burner is starting",
    Stage.LOADING: "The load is playing",
    Stage.MEASURING: "The load has ended, and its samples are on their way",
    Stage.PROBING: "The first round is under way",
    IdleReason.SUSPENDED: "The probe is suspended",
    IdleReason.PAUSED: "The operator is paused",
    IdleReason.VERDICT_TOO_OLD: "No pass is recent enough to count",
    IdleReason.UNCHECKED: "No target has a verdict",
    StalledReason.INVALID_SCHEDULE: "The probe cannot run, since its schedule is invalid",
    StalledReason.INVALID_TIME_ZONE: "The probe cannot run, since its time zone is unknown",
    StalledReason.INVALID_NODE_SELECTOR: "The probe cannot run, since a selector is empty",
    StalledReason.TOO_MANY_TARGETS: "The probe cannot run, since it has too many targets",
    StalledReason.STATUS_REFUSED: "The API server refuses the probe's status",
    StalledReason.DRA_DISABLED: "The probe cannot run, since DRA is turned off",
}


def meaning(cause: Reason | Situation | None, source: Source = Source.PROMETHEUS) -> str:
    if cause is None:
        return "There is no verdict yet"
    return MEANINGS.get(cause, cause).format(reader=READERS[source])


def of_one(status: Status, situation: Situation | None) -> str:
    sentence = meaning(status.reason or situation, source_of(status.evidence))
    if level := _telling_level(status):
        sentence += f": {level.reported:.0%} at {level.load:.0%} load"
    if status.findings and status.findings[0].accepted:
        sentence += " (an accepted defect)"
    return f"{sentence}."


def _telling_level(status: Status) -> Level | None:
    """Of the series that the verdict names. Full load, unless only the second level is misread."""
    fits = (status.evidence.fits or []) if status.evidence else []
    message = (status.message or "").removeprefix("Accepted: ")
    levels = next((fit.levels for fit in fits if message.startswith(f"{fit.metric} read ")), [])
    if status.reason in (Reason.READS_LOW, Reason.READS_HIGH):
        return max(levels, key=lambda each: abs(each.reported - each.load), default=None)
    return next(iter(levels), None)


def of_a_fleet(covered: Covered, verdict: Verdict | None, situation: Situation | None) -> str:
    states = sorted(STATES, key=lambda state: state.capitalize() != verdict)
    counts = [f"{count:,} {state}" for state in states if (count := getattr(covered, state))]
    sentence = f"Of {covered.targets:,} targets: {', '.join(counts)}."
    return sentence if verdict else f"{meaning(situation)}. {sentence}"
