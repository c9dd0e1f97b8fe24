"""What a burner pod's state means for its run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from migprobe.api.burner import BurnerReport
from migprobe.api.evidence import Clocks, PodError, PodFailure
from migprobe.api.model import first_problem, one_line, unix
from migprobe.planner.burns import Burn
from migprobe.planner.pod_spec import BURNER, PULL, SENT_AT, Json
from migprobe.planner.pod_start import cannot_start

DELETED = PodError(
    kind=PodFailure.INTERRUPTED, message="The burner pod was deleted before it finished."
)
PREEMPTED = PodError(
    kind=PodFailure.PREEMPTED, message="A workload needed the device, and the burner gave it up."
)
EVICTIONS = ("EvictionByEvictionAPI", "DeletionByTaintManager")
JSON_OBJECT = TypeAdapter(Json)
QUOTED_CHARS = 300
OVERDUE_S = 30
KEPT_METADATA = (
    *("annotations", "ownerReferences"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
KEPT_SPEC = ("nodeName", "schedulingGates", "activeDeadlineSeconds")
KEPT_STATUS = (
    *("phase", "reason", "message", "conditions", "startTime"),
    *("initContainerStatuses", "containerStatuses"),
)


@dataclass(frozen=True)
class Running:
    pass


@dataclass(frozen=True)
class Unscheduled:
    why: str
    since: str | None = None
    """When the scheduler first found no place for it, or a gate began to hold it."""
    gates: list[str] | None = None


@dataclass(frozen=True)
class Starting:
    since: str
    """When the pod got its node."""


@dataclass(frozen=True)
class Ended:
    report: BurnerReport | None = None
    error: PodError | None = None


def trimmed(pod: Mapping[str, Any]) -> Json:
    """All that is read of a pod."""
    metadata = {key: value for key, value in pod["metadata"].items() if key in KEPT_METADATA}
    status = {key: value for key, value in pod.get("status", {}).items() if key in KEPT_STATUS}
    spec = {key: pod["spec"].get(key) for key in KEPT_SPEC}
    containers = (each for each in pod["spec"].get("containers", []) if each["name"] == BURNER)
    spec["containers"] = [{"name": BURNER, "args": each.get("args", [])} for each in containers]
    return {"metadata": metadata, "spec": spec, "status": status}


def burn_of(pod: Json) -> Burn | None:
    """None for a pod that has our label and is no burner."""
    state = _state_of(pod, BURNER)
    began = (state.get("running") or state.get("terminated") or {}).get("startedAt")
    arguments: list[str] = next((each["args"] for each in pod["spec"]["containers"]), [])
    return Burn.of(arguments, pod["spec"].get("nodeName"), unix(began) if began else None)


def node_clock(pod: Json, load_end: float, now: float) -> Clocks | None:
    """The node took the pod after the operator sent it, and ended the load before now."""
    sent_at, taken = (
        pod["metadata"].get("annotations", {}).get(SENT_AT),
        pod["status"].get("startTime"),
    )
    if not (sent_at and taken):
        return None
    conditions = (e for e in pod["status"].get("conditions", []) if e["type"] == "PodScheduled")
    placed = next((each.get("lastTransitionTime") for each in conditions), None)
    # Kubernetes cuts its times down to whole seconds.
    waited = max(unix(placed) - created_at(pod) - 1, 0) if placed else 0
    bounds = load_end - now, unix(taken) + 1 - float(sent_at) - waited
    return Clocks(node=sorted(round(each, 2) for each in bounds))


def created_at(pod: Json) -> float:
    return unix(pod["metadata"]["creationTimestamp"])


def is_overdue(pod: Json, now: float) -> bool:
    deadline = pod["metadata"].get("deletionTimestamp")
    return deadline is not None and now > unix(deadline) + OVERDUE_S


def has_stopped(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def has_ended(pod: Json) -> bool:
    """A kubelet reports the containers' end a second or two before it changes the phase."""
    ended = ["terminated" in each["state"] for each in pod["status"].get("containerStatuses", [])]
    return has_stopped(pod) or (bool(ended) and all(ended))


def is_deleted_before_start(pod: Json) -> bool:
    """Deleted before its image was there. A kubelet would first finish the pull."""
    is_lingering = bool(pod["metadata"].get("deletionGracePeriodSeconds")) and not has_stopped(pod)
    states = {*_state_of(pod, PULL), *_state_of(pod, BURNER)}
    return is_lingering and states <= {"waiting"}


def pod_state(pod: Json) -> Unscheduled | Starting | Running | Ended:
    status, created = pod["status"], pod["metadata"]["creationTimestamp"]
    state, pulled = _state_of(pod, BURNER), _state_of(pod, PULL).get("terminated", {})
    conditions = {each["type"]: each for each in status.get("conditions", [])}
    scheduled = conditions.get("PodScheduled", {})
    interruption = _interruption(pod, conditions.get("DisruptionTarget", {}))
    if pulled.get("exitCode"):
        failure = _ended_from_outside(pulled) or cannot_start(PodFailure.CANNOT_START, _why(pulled))
        return Ended(error=interruption or failure)
    if "terminated" in state:
        return _ended(state["terminated"], interruption)
    if interruption or has_stopped(pod):
        return Ended(
            error=interruption or _crash("The burner pod ended without running its container.")
        )
    if "running" in state:
        return Running()
    if pod["spec"].get("nodeName"):
        return Starting(scheduled.get("lastTransitionTime") or created)
    why = scheduled.get("message") or "the scheduler has not placed it"
    if gates := pod["spec"].get("schedulingGates"):
        return Unscheduled(why, created, [gate["name"] for gate in gates])
    is_refused = scheduled.get("reason") == "Unschedulable"
    return Unscheduled(why, scheduled.get("lastTransitionTime") if is_refused else None)


def _state_of(pod: Json, name: str) -> Json:
    status = pod["status"]
    containers = (*status.get("initContainerStatuses", []), *status.get("containerStatuses", []))
    return next((each["state"] for each in containers if each["name"] == name), {})


def _interruption(pod: Json, disruption: Json) -> PodError | None:
    disruption = disruption if disruption.get("status") == "True" else {}
    if disruption.get("reason") == "PreemptionByScheduler":
        return PREEMPTED
    if disruption.get("reason") in EVICTIONS:
        message = f"The burner pod was evicted ({disruption['reason']}), and gave its device up."
        return PodError(kind=PodFailure.EVICTED, message=message)
    if "deletionTimestamp" in pod["metadata"]:
        return DELETED
    # The kubelet can leave an evicted pod with nothing but the condition.
    why = pod["status"] if pod["status"].get("reason") else disruption
    if has_stopped(pod) and why.get("reason"):
        refused = why["reason"] == "UnexpectedAdmissionError"
        return PodError(
            kind=PodFailure.NOT_ADMITTED if refused else PodFailure.INTERRUPTED,
            message=f"The node ended the burner pod. {why['reason']}: {why.get('message', '')}",
        )
    return None


def _ended(terminated: Json, interruption: PodError | None) -> Ended:
    code, message = terminated["exitCode"], terminated.get("message", "")
    how = "was killed" if code == 137 else "exited"
    how = f"The burner {how} with code {code} ({terminated.get('reason', 'no reason')})"
    try:
        report = BurnerReport.model_validate_json(message)
    except ValidationError as error:
        if "version" in _keys(message) or (message.strip() and not code):
            how += f", and its report is unreadable ({first_problem(error)})"
        else:
            how += ", and wrote no report"
        # Without a report, the kubelet gives the log. Its end has the cause, if there is one.
        last_line = message.rstrip().rpartition("\n")[2]
        ending = (
            f" It ends: {_tail(message)}" if last_line and "event" not in _keys(last_line) else ""
        )
        return Ended(
            error=interruption or _ended_from_outside(terminated) or _crash(f"{how}.{ending}")
        )
    if report.error:
        return Ended(report, interruption)
    return Ended(report, _crash(f"{how}.") if code else None)


def _ended_from_outside(terminated: Json) -> PodError | None:
    """Ends whose exit code and message come from the kernel, the runtime or the kubelet."""
    match terminated.get("reason"):
        case "OOMKilled":
            message = "The burner ran out of memory (OOMKilled), and wrote no report."
            return PodError(kind=PodFailure.OOM_KILLED, message=message)
        case "StartError":
            return cannot_start(PodFailure.CANNOT_START, _why(terminated))
        case "ContainerStatusUnknown":
            message = f"The node lost the burner. {_why(terminated)}"
            return PodError(kind=PodFailure.INTERRUPTED, message=message)
    return None


def _keys(text: str) -> Collection[str]:
    """A report has a version, and a routine line of the burner's log an event."""
    try:
        return JSON_OBJECT.validate_json(text).keys()
    except ValidationError:
        return ()


def _why(terminated: Json) -> str:
    return f"{terminated.get('reason', 'Error')}: {_tail(terminated.get('message', ''))}"


def _tail(message: str) -> str:
    return one_line(message[-QUOTED_CHARS:], QUOTED_CHARS)


def _crash(message: str) -> PodError:
    return PodError(kind=PodFailure.CRASHED, message=message)
