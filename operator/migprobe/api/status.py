"""What the operator reports of a probe and a run."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from migprobe.api.evidence import Evidence
from migprobe.api.findings import Finding, ProbeReason, Verdict
from migprobe.api.model import Model


class Stage(StrEnum):
    """The reason of the conditions while a verdict is on its way."""

    QUEUED = "Queued"
    STARTING = "Starting"
    LOADING = "Loading"
    MEASURING = "Measuring"
    PROBING = "Probing"


class IdleReason(StrEnum):
    """The reason of Ready when there is no verdict, and none is on its way."""

    SUSPENDED = "Suspended"
    PAUSED = "Paused"
    VERDICT_TOO_OLD = "VerdictTooOld"
    UNCHECKED = "Unchecked"


class StalledReason(StrEnum):
    """The reason of Stalled for a spec that cannot be carried out."""

    INVALID_SCHEDULE = "InvalidSchedule"
    INVALID_TIME_ZONE = "InvalidTimeZone"
    INVALID_NODE_SELECTOR = "InvalidNodeSelector"
    TOO_MANY_TARGETS = "TooManyTargets"
    DRA_DISABLED = "DraDisabled"
    STATUS_REFUSED = "StatusRefused"


Situation = Stage | IdleReason | StalledReason
Rest = IdleReason
Obstacle = StalledReason


class Condition(Model):
    """One aspect of the state, following Kubernetes' conventions."""

    type: Literal["Ready", "Reconciling", "Stalled"]
    """Ready is True after a pass only. Reconciling is present until the first verdict, and Stalled
    when waiting will not bring a pass."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """The verdict's reason, or why there is no verdict."""
    message: str
    """The same, for people."""
    observed_generation: int
    """The generation of the spec that it describes."""
    last_transition_time: datetime
    """When its status last changed."""


class Status(Model):
    # Until the operator has written a status, -1 keeps kstatus from reading it as healthy.
    observed_generation: int = -1
    """The generation of the spec that this status describes."""
    verdict: Verdict | None = None
    """Passed: the load was proven, and the telemetry followed it. Failed: a layer is wrong.
    Inconclusive: the evidence could not be had. Skipped: there was nothing to run on, or a
    resource went unchecked."""
    reason: ProbeReason | None = None
    """The cause of the verdict."""
    message: str | None = None
    """The verdict, or the progress, for people."""
    findings: list[Finding] | None = None
    """What the evidence shows, each with a fix. The first gives the verdict. A probe of several
    targets has one for each of its first four causes."""
    evidence: Evidence | None = None
    """Everything that the verdict rests on. A probe has it only with one target."""
    conditions: list[Condition] = Field(
        default=[],
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """Ready, Reconciling and Stalled, as `kubectl wait` and Flux read them."""


class RunStatus(Status):
    pod: str | None = None
    """The burner pod, in the operator's namespace."""


class Trigger(StrEnum):
    SPEC = "Spec"
    SCHEDULE = "Schedule"
    RUN_NOW = "RunNow"


class Revision(Model):
    """What the probe checks. Passes from before it last changed do not count."""

    digest: str
    """Of the spec's fields that bear on a verdict."""
    first_round: int
    """The round with which it began."""
    since: datetime
    """When it began."""
    carries_from: int | None = None
    """Failures since this round count until their node and resource have a new verdict."""


class Round(Model):
    """One pass over all targets."""

    number: int
    """It counts from 1."""
    trigger: Trigger
    """What started it."""
    started_at: datetime
    """When it started."""
    finished_at: datetime | None = None
    """Absent while it is under way."""
    last_duration_seconds: int | None = None
    """How long the last finished round of this revision took."""
    revision: Revision
    """What it checks."""


STATES = ("passed", "failed", "inconclusive", "stale", "skipped", "pending")


class Covered(Model):
    """The targets by their latest verdict. The six states add up to `targets`."""

    targets: int
    """The devices to check."""
    passed: int = 0
    """Their latest verdict is a pass, and not too old."""
    failed: int = 0
    """Their latest verdict is Failed."""
    inconclusive: int = 0
    """Their latest verdict is Inconclusive."""
    stale: int = 0
    """They have had no verdict for longer than spec.staleAfter."""
    skipped: int = 0
    """They have no verdict, since the probe stood back."""
    pending: int = 0
    """They have no verdict, and have not had their turn."""
    remaining: int = 0
    """How many targets are under way or waiting for their turn."""
    flaky: int = 0
    """How many last passed only when a failure was repeated."""
    slow: int = 0
    """How many are slower than their peers."""
    rest_not_seen: int = 0
    """How many passed without a reading at rest."""
    oldest_verdict_at: datetime | None = None
    """The time of the oldest of the latest verdicts."""

    def in_words(self) -> str:
        return ", ".join(f"{count} {state}" for state in STATES if (count := getattr(self, state)))


class CauseCount(Model):
    """The targets that share a reason."""

    reason: ProbeReason
    """The reason."""
    verdict: Verdict
    """Skipped counts the targets that were passed over last time, whatever their last verdict."""
    targets: int
    """How many."""


class Target(Model):
    """One device's latest verdict."""

    node: str | None = None
    """Its node."""
    resource: str
    """What was asked for."""
    verdict: Verdict
    """The verdict."""
    reason: ProbeReason
    """Its cause."""
    run: str
    """The ProbeRun that has the evidence."""
    at: datetime
    """When it was judged."""


class SlowTarget(Target):
    speed: float
    """Its work per second, over the median of the same model, profile and kernel."""


class ProbeStatus(Status):
    run: str | None = None
    """With one target, the ProbeRun that this status shows."""
    round: Round | None = None
    """The round that is under way, or else the last."""
    next_round_at: datetime | None = None
    """When the schedule starts the next round."""
    last_handled_run_now: str | None = None
    """The value of the annotation migprobe.dev/run-now for which a round last started."""
    coverage: Covered | None = None
    """What was covered."""
    causes: list[CauseCount] | None = None
    """Why targets did not pass, the worst and most common first."""
    worst: list[Target] | None = None
    """With several targets, up to 20 that did not pass. Each cause has its share."""
    slow: list[SlowTarget] | None = None
    """Up to 5 devices that are slower than their peers. They change no verdict."""
