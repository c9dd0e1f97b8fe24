"""Why a burner pod that has its node has not started. Some causes show only in its Events."""

from collections.abc import Sequence

from migprobe.api.evidence import PodError, PodFailure
from migprobe.api.model import unix
from migprobe.planner.pod_spec import PULL, Json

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
            return cannot_start(PodFailure.CANNOT_START, _quoted(waiting))
    if not (progress := _latest(events, PAST_THE_SANDBOX)):
        failure = _latest(events, NO_SANDBOX)
        return cannot_start(PodFailure.NO_SANDBOX, _quoted(failure)) if failure else None
    awaited = next((each["name"] for each in inits if not each.get("ready")), PULL)
    is_at_work = now < unix(progress["lastTimestamp"]) + SIDECAR_GRACE_S
    if awaited == PULL or progress["reason"] == "Pulling" or is_at_work:
        return None
    return cannot_start(PodFailure.SIDECAR, f"It waits for the injected container {awaited}.")


def start_timeout(events: Sequence[Json], seconds: float) -> PodError:
    last = _latest(events, PAST_THE_SANDBOX)
    message = f"The burner's container never started, in {seconds:.0f} s on its node."
    return PodError(
        kind=PodFailure.START_TIMEOUT,
        message=f"{message} The kubelet's last step was {_quoted(last)}" if last else message,
    )


def cannot_start(kind: PodFailure, why: str) -> PodError:
    return PodError(kind=kind, message=f"The burner pod cannot start. {why}")


def _latest(events: Sequence[Json], reasons: set[str]) -> Json | None:
    """Events are listed in the order of their creation, which decides within a second."""
    known = (e for e in reversed(events) if e.get("reason") in reasons and e.get("lastTimestamp"))
    return max(known, key=lambda event: event["lastTimestamp"], default=None)


def _quoted(state: Json) -> str:
    return f"{state['reason']}: {state.get('message', '')}"
