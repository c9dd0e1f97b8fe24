"""Dynamic Resource Allocation: ResourceSlices, tenants' claims, and a burner's claim template."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from migprobe.api.model import unix
from migprobe.api.resources import ProbeRun
from migprobe.api.spec import DRA
from migprobe.planner.names import MANAGED_BY, digest
from migprobe.planner.nodes import Node

API = "resource.k8s.io/v1"
DRIVER = "gpu.nvidia.com"


@dataclass(frozen=True)
class Slice:
    node: str | None
    devices: Counter[str]
    dynamic_mig: bool = False

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> "Slice":
        spec = body["spec"]
        devices = spec.get("devices", []) if spec["driver"] == DRIVER else []
        # Such an entry is only a possible slice, and overlaps with others.
        made = [each for each in devices if not (each.get("consumesCounters") and _profile(each))]
        offers = Counter(filter(None, map(_offer, made)))
        return cls(spec.get("nodeName"), offers, dynamic_mig=len(made) < len(devices))


@dataclass(frozen=True)
class Claim:
    created: float
    waits_for: frozenset[str]
    """Its device classes, until it is allocated."""

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> "Claim":
        metadata, allocated = body["metadata"], "allocation" in body.get("status", {})
        requests = [] if allocated else body["spec"].get("devices", {}).get("requests", [])
        options = (
            option
            for request in requests
            for option in request.get("firstAvailable") or [request.get("exactly", {})]
        )
        return cls(
            unix(metadata["creationTimestamp"]),
            frozenset(option.get("deviceClassName", "") for option in options),
        )


def with_slices(node: Node, slices: Collection[Slice]) -> Node:
    devices = sum((each.devices for each in slices), Counter[str]())
    dynamic_mig = any(each.dynamic_mig for each in slices)
    return replace(node, devices={**node.devices, **devices}, dynamic_mig=dynamic_mig)


def is_wanted(device_class: str, waiting: Iterable[Claim], since: float) -> bool:
    """The scheduler preempts no pod for a claim, so a burner has to notice a tenant's itself."""
    return any(device_class in claim.waits_for and claim.created >= since for claim in waiting)


def template_name(run: ProbeRun) -> str:
    owner = run.probe.uid if run.probe else run.metadata.uid
    return f"migprobe-{digest(owner, run.spec.device_class, run.spec.profile)}"


def claim_template(run: ProbeRun) -> dict[str, Any]:
    """The template that a probe's runs share. Each pod's claim is deleted with the pod."""
    attributes = f"device.attributes['{DRIVER}']"
    # The schema keeps quotes out of a profile.
    key, value = ("profile", run.spec.profile) if run.spec.profile else ("type", "gpu")
    wanted = f"'{key}' in {attributes} && {attributes}.{key} == '{value}'"
    exactly = {
        "deviceClassName": run.spec.device_class,
        "selectors": [{"cel": {"expression": wanted}}],
    }
    owner = run.probe.to_wire() if run.probe else run.reference()
    return {
        "metadata": {"name": template_name(run), "labels": MANAGED_BY, "ownerReferences": [owner]},
        "spec": {"spec": {"devices": {"requests": [{"name": "device", "exactly": exactly}]}}},
    }


def _offer(device: Mapping[str, Any]) -> str | None:
    if profile := _profile(device):
        return f"{DRA}mig-{profile}"
    return f"{DRA}gpu" if _attribute(device, "type") == "gpu" else None


def _profile(device: Mapping[str, Any]) -> str:
    return _attribute(device, "profile")


def _attribute(device: Mapping[str, Any], name: str) -> str:
    return str(device.get("attributes", {}).get(name, {}).get("string", ""))
