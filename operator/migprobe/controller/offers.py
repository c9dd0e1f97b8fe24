"""Which NVIDIA resources the nodes offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from migprobe.api.evidence import Offers
from migprobe.api.resources import RunSpec
from migprobe.controller.cluster import Json

MAX_LISTED = 20


@dataclass(frozen=True)
class Node:
    labels: Mapping[str, str]
    resources: frozenset[str]

    @classmethod
    def of(cls, body: Json) -> "Node":
        allocatable = body.get("status", {}).get("allocatable", {})
        # After a change of layout, the old resources stay on the node with a count of 0.
        offered = (
            k for k, count in allocatable.items() if k.startswith("nvidia.com/") and count != "0"
        )
        return cls(body["metadata"].get("labels", {}), frozenset(offered))

    @property
    def profile_behind_gpu(self) -> str | None:
        """Under the `single` strategy, and on GKE, a slice is offered as nvidia.com/gpu."""
        if "nvidia.com/gpu" not in self.resources:
            return None
        _, mig, profile = self.labels.get("nvidia.com/gpu.product", "").partition("-MIG-")
        return profile if mig else self.labels.get("cloud.google.com/gke-gpu-partition-size")


def offers_instead(spec: RunSpec, nodes: Sequence[Node]) -> Offers | None:
    """None if a matching node offers the resource."""
    matching = [node for node in nodes if spec.node_selector.items() <= node.labels.items()]
    resources = {resource for node in matching for resource in node.resources}
    if spec.resource in resources:
        return None
    hidden = {profile for node in matching if (profile := node.profile_behind_gpu)}
    return Offers(
        nodes=len(matching),
        resources=sorted(resources)[:MAX_LISTED],
        behind_gpu=sorted(hidden)[:MAX_LISTED],
    )
