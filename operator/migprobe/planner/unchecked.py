"""The resources that have no pass on any node, and what to tell of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from migprobe.api.findings import Finding, Reason, Severity, Verdict
from migprobe.api.resources import RUN_NOW
from migprobe.planner.history import TargetHistory
from migprobe.planner.offers import Nodes
from migprobe.planner.plan import Plan

NAMED = 6
ASK = f"set the annotation {RUN_NOW} to a new value"
NEXT_STEPS: dict[Reason | None, str] = {
    None: f"Wait for the next round, or {ASK}.",
    Reason.NODE_IN_MAINTENANCE: f"When the maintenance has ended, {ASK}.",
    Reason.RESOURCE_NOT_OFFERED: "Narrow the probe to the resources that a burner can get.",
}
WHEN_FREE = f"When a device of each is free, {ASK}."


@dataclass(frozen=True)
class Unchecked:
    offer: str
    skipped_for: Reason | None
    """Most often, in the last attempt on each of its places."""
    has_old_passes: bool

    def in_words(self) -> str:
        why = ["its passes are too old"] if self.has_old_passes else []
        why += [self.skipped_for] if self.skipped_for else []
        return f"{self.offer} ({'; '.join(why) or 'it has not had its turn'})"


def unchecked_of(plan: Plan, passed: set[str], nodes: Nodes) -> list[Unchecked]:
    by_offer: dict[str, list[TargetHistory]] = defaultdict(list)
    installed = {offer for node in nodes.values() for offer in node.installed}
    for history in (each for each in plan.histories if each.key.offer not in passed):
        # While a node is in flux, its old runs can bring back a resource that it lost long ago.
        if history.key.offer in installed or not history.missed_a_round(plan.round_state.round):
            by_offer[history.key.offer].append(history)
    return [_unchecked(offer, histories) for offer, histories in sorted(by_offer.items())]


def incomplete(unchecked: Sequence[Unchecked]) -> Finding:
    named = ", ".join(each.in_words() for each in unchecked[:NAMED])
    more = f", and {len(unchecked) - NAMED} more" if len(unchecked) > NAMED else ""
    fix = NEXT_STEPS.get(unchecked[0].skipped_for, WHEN_FREE)
    return _finding(Severity.ERROR, f"No node has a pass for {named}{more}.", fix)


def not_checked_again(count: int) -> Finding:
    return _finding(
        Severity.NOTE,
        f"Results from before the last edit or run-now: {count}. They still count, since no new "
        "run has given a verdict there.",
        WHEN_FREE,
    )


def _finding(severity: Severity, message: str, fix: str) -> Finding:
    reason = Reason.COVERAGE_INCOMPLETE
    return Finding(reason=reason, severity=severity, layer=reason.layer, message=message, fix=fix)


def _unchecked(offer: str, histories: Sequence[TargetHistory]) -> Unchecked:
    last = (run for history in histories for run in history.last_finished)
    skips = Counter(run.reason for run in last if run.reason and run.verdict is Verdict.SKIPPED)
    usual = max(sorted(skips), key=skips.__getitem__, default=None)
    return Unchecked(offer, usual, has_old_passes=any(history.verdicts for history in histories))
