"""A node's verdict label, from all probes together."""

from collections.abc import Iterable, Mapping

from migprobe.api.findings import Verdict
from migprobe.api.spec import ProbeSpec
from migprobe.planner.nodes import Node
from migprobe.planner.tally import WORST_FIRST
from migprobe.planner.targets import matches


def label_of(
    node: Node, specs: Iterable[ProbeSpec], verdicts: Iterable[Mapping[str, Verdict]]
) -> Verdict | None:
    """`verdicts` has each probe's verdicts of this node, by resource."""
    judged = [pair for each in verdicts for pair in each.items()]
    worst = min((verdict for _, verdict in judged), key=WORST_FIRST.index, default=None)
    if worst is not Verdict.PASSED:
        return worst
    # While its device plugin is down, a node lists its resources with a count of 0.
    offers = node.installed or node.devices
    patterns = {spec.offer for spec in specs if node.has(spec.node_selector)}
    matched = {offer for offer in offers for pattern in patterns if matches(offer, pattern)}
    return worst if matched and matched <= {offer for offer, _ in judged} else None
