"""The resources that have no pass on any node."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from migprobe.api.findings import Finding, Reason, Verdict, finding
from migprobe.planner.history import TargetHistory
from migprobe.planner.offers import Nodes
from migprobe.planner.plan import Plan

VARIANTS = {
    None: "not_run",
    Reason.NODE_IN_MAINTENANCE: "maintenance",
    Reason.RESOURCE_NOT_OFFERED: "not_offered",
}


@dataclass(frozen=True)
class Unchecked:
    offer: str
    skipped_for: Reason | None
    """The most common reason in its targets' last attempts."""
    has_old_passes: bool


def unchecked_of(plan: Plan, passed: set[str], nodes: Nodes) -> list[Unchecked]:
    by_offer: dict[str, list[TargetHistory]] = defaultdict(list)
    installed = {offer for node in nodes.values() for offer in node.installed}
    for history in (each for each in plan.histories if each.key.offer not in passed):
        # While a node is unsettled, its old runs can bring back a resource that it lost long ago.
        if history.key.offer in installed or not history.missed_a_round(plan.round_state.round):
            by_offer[history.key.offer].append(history)
    return [_unchecked(offer, histories) for offer, histories in sorted(by_offer.items())]


def incomplete(unchecked: Sequence[Unchecked], others: Iterable[Finding]) -> Finding:
    why = unchecked[0].skipped_for
    found = finding(Reason.COVERAGE_INCOMPLETE, VARIANTS.get(why, "busy"), unchecked=unchecked)
    if why is Reason.RESOURCE_NOT_OFFERED:
        return found
    return with_fix_of(found, (each for each in others if each.reason is why))


def with_fix_of(found: Finding, skips: Iterator[Finding]) -> Finding:
    """A skip already says how to get a new run, and the same fix is shown once."""
    skip = next(skips, None)
    return found.model_copy(update={"fix": skip.fix}) if skip else found


def _unchecked(offer: str, histories: Sequence[TargetHistory]) -> Unchecked:
    last = (run for history in histories for run in history.last_finished)
    skips = Counter(run.reason for run in last if run.reason and run.verdict is Verdict.SKIPPED)
    usual = max(sorted(skips), key=skips.__getitem__, default=None)
    return Unchecked(offer, usual, has_old_passes=any(history.verdicts for history in histories))
