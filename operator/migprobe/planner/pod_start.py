"""Why a scheduled burner pod has not started. Some causes show only in its Events."""

from collections.abc import Sequence

from migprobe.api.evidence import PodError, PodFailure
from migprobe.api.model import Json, unix
from migprobe.planner.pod_spec import PULL
from migprobe.planner.pod_state import pod_error, reason_and_message

# The kubelet would retry these for ever, and keep the device from tenants meanwhile.
CANNOT_START = {
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "ImageInspectError",
    "InvalidImageName",
    "RegistryUnavailable",
    "SignatureValidationFailed",
    "CreateContainerConfigError",
    "CreateContainerError",
}
NO_SANDBOX = {
    "FailedCreatePodSandBox",
    "FailedCreatePodContainer",
    "FailedMount",
    "FailedPrepareDynamicResources",
    "NetworkNotReady",
}
PAST_THE_SANDBOX = {"Pulling", "Pulled", "Created", "Started"}
SIDECAR_GRACE_S = 30


def start_failure(pod: Json, events: Sequence[Json], now: float) -> PodError | None:
    """None if it is merely slow, as while its image is pulled."""
    inits = pod["status"].get("initContainerStatuses", [])
    for container in (*inits, *pod["status"].get("containerStatuses", [])):
        if (waiting := container["state"].get("waiting", {})).get("reason") in CANNOT_START:
            return pod_error(
                PodFailure.CANNOT_START, "pod_cannot_start", **reason_and_message(waiting)
            )
    if not (progress := _latest(events, PAST_THE_SANDBOX)):
        failure = _latest(events, NO_SANDBOX)
        if failure is None:
            return None
        return pod_error(PodFailure.NO_SANDBOX, "pod_cannot_start", **reason_and_message(failure))
    awaited = next((each["name"] for each in inits if not each.get("ready")), PULL)
    is_progressing = now < unix(progress["lastTimestamp"]) + SIDECAR_GRACE_S
    if awaited == PULL or progress["reason"] == "Pulling" or is_progressing:
        return None
    return pod_error(PodFailure.SIDECAR, "pod_awaits_sidecar", name=awaited)


def start_timeout(events: Sequence[Json], seconds: float) -> PodError:
    last = _latest(events, PAST_THE_SANDBOX) or {}
    return pod_error(
        PodFailure.START_TIMEOUT, "pod_start_timeout", seconds=seconds, **reason_and_message(last)
    )


def _latest(events: Sequence[Json], reasons: set[str]) -> Json | None:
    """Events are listed in the order of their creation, which decides within a second."""
    known = (e for e in reversed(events) if e.get("reason") in reasons and e.get("lastTimestamp"))
    return max(known, key=lambda event: event["lastTimestamp"], default=None)
