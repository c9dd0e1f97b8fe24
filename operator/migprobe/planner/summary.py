"""A probe's status, from its tally and a few of its runs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from migprobe.api.findings import UNHEALTHY, WORDS_BYTES, Finding, Reason, Severity, Verdict
from migprobe.api.model import one_line
from migprobe.api.resources import UtilizationProbe
from migprobe.api.status import (
    ProbeStatus,
    Rest,
    RunStatus,
    Situation,
    Stage,
    Status,
)
from migprobe.planner.conditions import stage_of
from migprobe.planner.plan import Plan, Policy
from migprobe.planner.records import ALARMING, Record
from migprobe.planner.tally import Group, Tally
from migprobe.planner.unchecked import incomplete, not_checked_again

CAUSES_EXPLAINED = 4
HALTED = {
    Rest.SUSPENDED: "The probe is suspended.",
    Rest.PAUSED: "The chart's pause switch is on.",
}
Outcome = tuple[ProbeStatus, Situation]


@dataclass(frozen=True)
class Summary:
    probe: UtilizationProbe
    plan: Plan
    tally: Tally
    policy: Policy

    @property
    def decisive(self) -> Group | None:
        """The runs that give the probe its verdict, if it has one."""
        group = next(iter(self.tally.groups), None)
        if group is None or (group.verdict is Verdict.SKIPPED and self.tally.has_old_passes):
            return None
        # A pass has to wait for every target. A fleet should hear of a failure at once.
        if self._has_had_a_round:
            return group
        return next(filter(self._is_reported_early, self.tally.groups), None)

    @property
    def shown(self) -> list[Record]:
        """The runs whose own status `outcome` needs."""
        if self._is_single:
            return (self.decisive.runs if self.decisive else self._first_run)[:1]
        return [group.runs[0] for group in self._explained]

    def outcome(self, runs: Mapping[str, RunStatus], nothing_offered: RunStatus | None) -> Outcome:
        """`nothing_offered` is the verdict for a probe with no targets."""
        round_state, tally = self.plan.round_state, self.tally
        status, situation = self._verdict(runs) if nothing_offered is None else _as(nothing_offered)
        overview: dict[str, object] = {
            "round": round_state.round,
            "next_round_at": round_state.next_round_at,
            "last_handled_run_now": round_state.last_handled_run_now,
            "coverage": tally.covered,
            "causes": tally.causes or None,
            "worst": None if self._is_single else tally.worst or None,
            "slow": tally.slow or None,
        }
        if status.verdict and tally.carried:
            overview["findings"] = [*(status.findings or []), not_checked_again(len(tally.carried))]
        if self._halt and status.verdict:
            overview["message"] = one_line(f"{HALTED[self._halt]} {status.message}", WORDS_BYTES)
        return status.model_copy(update=overview), situation

    def _verdict(self, runs: Mapping[str, RunStatus]) -> Outcome:
        group, shown = self.decisive, self.shown
        if self._is_single and shown and (group or not self._halt):
            run = runs[shown[0].name]
            if group or run.verdict is None:
                return _as(run, shown[0].name)
        explained = () if self._is_single else self._explained
        findings = [_finding(each, runs[each.runs[0].name]) for each in explained]
        if group:
            verdict, reason = group.verdict, group.reason
            if verdict is Verdict.PASSED and self.tally.unchecked:
                findings.insert(0, incomplete(self.tally.unchecked))
                verdict, reason = findings[0].reason.verdict, findings[0].reason
            findings[1:] = map(_skip_as_note, findings[1:])
            if self.tally.unhealthy and not any(each.reason in UNHEALTHY for each in findings):
                findings.append(_unhealthy(self.tally.unhealthy))
            message = one_line(f"{self._counts()} {findings[0].message}", WORDS_BYTES)
            status = ProbeStatus(verdict=verdict, reason=reason, message=message, findings=findings)
            return status, Stage.PROBING
        situation, message = self._without_a_verdict()
        return ProbeStatus(message=message, findings=findings or None), situation

    def _without_a_verdict(self) -> tuple[Situation, str]:
        if self._has_had_a_round and self.tally.has_old_passes:
            return Rest.VERDICT_TOO_OLD, f"No pass is recent enough to count. {self._counts()}"
        if self._halt:
            return self._halt, HALTED[self._halt]
        if self._has_had_a_round:
            return Rest.UNCHECKED, f"No target has a verdict. {self._counts()}"
        if not self._is_single:
            return Stage.PROBING, f"{self._counts()} {self._settling}".rstrip()
        if self._settling:
            return Stage.STARTING, self._settling
        repeats = any(history.unconfirmed for history in self.plan.histories)
        return (
            Stage.STARTING,
            "Repeating a run that did not pass." if repeats else "Starting a run.",
        )

    def _counts(self) -> str:
        covered = self.tally.covered
        text = f"Of {_targets(covered.targets)}: {covered.in_words()}."
        if unhealthy := self.tally.unhealthy.total():
            text += f" Unhealthy devices: {unhealthy}."
        if covered.rest_not_seen:
            text += f" Passed without a reading at rest: {covered.rest_not_seen}."
        if covered.slow:
            text += f" Slower than their peers: {covered.slow}."
        if (widest := max(history.width for history in self.plan.histories)) > self.policy.budget:
            text += f" To load all slices of a node together, budget.runs must be {widest}."
        return text

    def _is_reported_early(self, group: Group) -> bool:
        if not (self.probe.spec.recurs and group.verdict in ALARMING):
            return False
        # Whoever edits the spec to cure a failure waits for the new run.
        awaited = {run.name for history in self.plan.histories for run in history.awaited}
        return any(run.name not in awaited for run in group.runs)

    @property
    def _settling(self) -> str:
        seconds = self.policy.settle_seconds
        wait = f"A node that has just joined or changed is left alone for {seconds:.0f} s."
        return wait if self.plan.settling else ""

    @property
    def _explained(self) -> list[Group]:
        if (first := self.decisive) is None:
            return self.tally.problems[:CAUSES_EXPLAINED]
        return sorted(self.tally.groups, key=lambda group: group is not first)[:CAUSES_EXPLAINED]

    @property
    def _first_run(self) -> list[Record]:
        """Later rounds must not move the conditions."""
        return [] if self._has_had_a_round else self.plan.histories[0].latest

    @property
    def _has_had_a_round(self) -> bool:
        return self.plan.round_state.round.last_duration_seconds is not None

    @property
    def _is_single(self) -> bool:
        return self.tally.covered.targets == 1

    @property
    def _halt(self) -> Rest | None:
        if self.probe.spec.suspend:
            return Rest.SUSPENDED
        return Rest.PAUSED if self.policy.paused else None


def _as(run: RunStatus, name: str | None = None) -> Outcome:
    shared = {field: getattr(run, field) for field in Status.model_fields}
    return ProbeStatus(
        **shared | {"message": run.message or "Starting a run."}, run=name
    ), stage_of(run)


def _finding(group: Group, example: RunStatus) -> Finding:
    assert example.findings
    finding, node = example.findings[0], group.runs[0].node
    where = f", on {node}" if all(e.node == node for e in group.runs) else f", such as on {node}"
    cause = "Passed" if group.reason is Reason.TELEMETRY_AGREES else group.reason
    lead = f"{cause} for {_targets(len(group.runs))}{where if node else ''}"
    return finding.model_copy(
        update={"message": one_line(f"{lead}: {finding.message}", WORDS_BYTES)}
    )


def _unhealthy(by_node: Counter[str]) -> Finding:
    where = f", {'such as on' if len(by_node) > 1 else 'on'} {min(by_node)}"
    return Finding(
        reason=Reason.DEVICE_UNHEALTHY,
        severity=Severity.WARNING,
        layer=Reason.DEVICE_UNHEALTHY.layer,
        message=f"Some devices are unhealthy{where}: no workload and no burner can get them.",
        fix="A probe with coverage EverySlice names each such node.",
    )


def _skip_as_note(finding: Finding) -> Finding:
    """A skip that does not give the verdict is no error."""
    is_a_skip = finding.reason.verdict is Verdict.SKIPPED
    return finding.model_copy(update={"severity": Severity.NOTE}) if is_a_skip else finding


def _targets(count: int) -> str:
    return f"{count} target{'' if count == 1 else 's'}"
