"""Which place is due for an attempt, and the runs that make it up."""

from dataclasses import dataclass
from typing import Any

from migprobe.api.choices import Coverage
from migprobe.api.findings import UNHEALTHY, Reason, Verdict
from migprobe.api.resources import API_VERSION, ProbeRun, UtilizationProbe
from migprobe.api.spec import DRA, Attempt, ProbeSpec, Work
from migprobe.api.status import Round
from migprobe.planner.history import Track
from migprobe.planner.names import MANAGED_BY, owned_by, probe_label, run_name
from migprobe.planner.nodes import Node
from migprobe.planner.offers import Nodes
from migprobe.planner.targets import Place

PATIENCE_S = 3600
"""With a node that keeps changing, and before a changed node that was busy is tried again."""


@dataclass(frozen=True, slots=True)
class Order:
    place: Place
    node: str | None
    attempt: Attempt
    waiting_since: float

    def names(self, probe: UtilizationProbe) -> list[str]:
        attempt = self.attempt
        return [
            run_name(probe.metadata, attempt.round, *self.place, attempt.number, index)
            for index in range(attempt.size)
        ]

    def run(self, probe: UtilizationProbe, name: str) -> dict[str, Any]:
        work = probe.spec.model_dump(
            mode="json", by_alias=True, include=set(Work.model_fields), exclude_defaults=True
        )
        if self.node:
            work["node"] = self.node
        if probe.spec.resource:
            work["resource"] = self.place.offer
        elif probe.spec.profile:
            work["profile"] = self.place.offer.removeprefix(f"{DRA}mig-")
        return {
            "apiVersion": API_VERSION,
            "kind": ProbeRun.kind,
            "metadata": {
                "name": name,
                "labels": MANAGED_BY | probe_label(probe.metadata),
                "ownerReferences": owned_by(probe),
            },
            "spec": work | {"attempt": self.attempt.to_wire()},
        }


@dataclass(frozen=True)
class Scheduler:
    spec: ProbeSpec
    round: Round
    nodes: Nodes
    widest: int
    """The most runs that fit the cluster's budget at once."""
    settled_by: float

    def order_for(self, track: Track) -> Order | None:
        node = self.nodes.get(track.place.node or "")
        last = track.latest[0].attempt if track.latest else None
        is_open = self.round.finished_at is None
        had_its_turn = last is not None and last.round == self.round.number
        if last and had_its_turn and is_open and len(track.latest) < last.size:
            # The operator stopped halfway through creating them, or one was deleted.
            return Order(track.place, track.place.node, last, waiting_since=-1)
        if track.under_way:
            return None
        repeats = bool(track.suspects)
        # Under OneNode, the round goes on from one mended node to the next that had failed.
        has_passed = all(run.verdict is Verdict.PASSED for run in track.latest)
        goes_on = has_passed and track.failure in track.awaited
        is_its_turn = is_open and (goes_on or not had_its_turn)
        if not (repeats or is_its_turn or self._has_changed(node, track)):
            return None
        attempt = Attempt(
            round=self.round.number,
            number=last.number + 1 if last else 1,
            first_round=self.round.revision.first_round,
            size=min(track.width, self.widest),
            provisional=self.spec.recurs and not repeats and track.failure is None,
            repeats=repeats,
            node_state=node.state if node and node.installed and not node.is_changing else "",
        )
        waiting_since = -1 if repeats or track.carried else track.checked_at
        return Order(track.place, self._node(track), attempt, waiting_since)

    def must_wait(self, order: Order) -> bool:
        """An exporter needs time after a change. A node that keeps changing gets its turn too."""
        node, began = self.nodes.get(order.node or ""), self.round.started_at.timestamp()
        if node is None or node.maintenance or node.changed <= self.settled_by:
            return False
        return self.round.finished_at is not None or self.settled_by < began + PATIENCE_S

    def _has_changed(self, node: Node | None, track: Track) -> bool:
        if not (self.spec.on_node_change and node) or node.maintenance:
            return False
        offer = track.place.offer
        was_unhealthy = any(run.reason in UNHEALTHY for run in track.latest)
        if offer in node.unhealthy and offer not in node.offered:
            return not was_unhealthy and node.counts_changed <= self.settled_by
        if node.is_in_flux(self.settled_by):
            return False
        if was_unhealthy and offer not in node.unhealthy:
            return True
        lacks_a_verdict = bool(track.carried) or not track.standing
        return not track.latest or any(
            run.attempt.node_state != node.state
            or run.reason is Reason.NODE_IN_MAINTENANCE
            or (lacks_a_verdict and run.at < self.settled_by - PATIENCE_S)
            for run in track.latest
        )

    def _node(self, track: Track) -> str | None:
        if self.spec.coverage is not Coverage.ONE_NODE:
            return track.place.node
        # A pass on another node would clear a failure that is still there.
        failure = track.suspects[0] if track.suspects else track.failure
        node = self.nodes.get(failure.node or "") if failure else None
        if node is None:
            return None
        still_offers = node.has(self.spec.node_selector) and track.place.offer in node.installed
        return node.name if still_offers or node.is_in_flux(self.settled_by) else None
