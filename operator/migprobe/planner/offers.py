"""Which nodes could take a run, and what to say if none can."""

from collections.abc import Mapping, Sequence

from migprobe.api.evidence import Offers
from migprobe.api.spec import RunSpec
from migprobe.planner.nodes import Node

MAX_LISTED = 20
Nodes = Mapping[str, Node]


def matching(spec: RunSpec, nodes: Nodes) -> list[Node]:
    names = nodes.keys() & {spec.node} if spec.node else nodes.keys()
    return [nodes[name] for name in names if nodes[name].has(spec.node_selector)]


def candidates(spec: RunSpec, nodes: Nodes) -> list[Node]:
    """Those that the burner could get."""
    offer = spec.offer
    offering = (node for node in matching(spec, nodes) if offer in node.offered)
    return [node for node in offering if not (node.maintenance or node.is_off_limits(offer))]


def with_unhealthy_devices(spec: RunSpec, nodes: Nodes) -> str | None:
    """The first of the nodes in service that have any."""
    in_service = (node for node in matching(spec, nodes) if not node.maintenance)
    return min((node.name for node in in_service if spec.offer in node.unhealthy), default=None)


def offers_of(nodes: Sequence[Node], offer: str) -> Offers:
    hidden = {profile for node in nodes if (profile := node.profile_behind_gpu)}
    return Offers(
        nodes=len(nodes),
        resources=sorted({resource for node in nodes for resource in node.offered})[:MAX_LISTED],
        behind_gpu=sorted(hidden)[:MAX_LISTED],
        shared_by_mps=sum(node.shares_by_mps(offer) for node in nodes),
        dynamic_mig=sum(node.makes_on_demand(offer) for node in nodes),
    )


def maintenance_of(spec: RunSpec, nodes: Nodes) -> str | None:
    """What keeps a run without candidates off the nodes that could otherwise take it."""
    if spec.node and spec.node not in nodes:
        return f"there is no node {spec.node}"
    # A node offers nothing while its layout changes.
    away = sorted(
        node.maintenance
        for node in matching(spec, nodes)
        if node.maintenance and (node.is_changing or spec.offer in node.installed)
    )
    more = f", and {len(away) - 3} more" if len(away) > 3 else ""
    return ", ".join(away[:3]) + more or None


def node_disruption(name: str, offer: str, nodes: Nodes) -> str | None:
    """What has happened to a run's node that its telemetry need not survive."""
    if (node := nodes.get(name)) is None:
        return f"{name} has left the cluster"
    if node.is_changing or not node.ready:
        return node.maintenance
    return None if offer in node.installed else f"{name} no longer offers {offer}"


def reason_to_stop(name: str, offer: str, nodes: Nodes) -> str | None:
    return node_disruption(name, offer, nodes) or nodes[name].maintenance
