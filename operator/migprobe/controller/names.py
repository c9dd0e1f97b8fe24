"""Labels, and the deterministic names that let any step be repeated after a crash."""

from hashlib import sha256

from migprobe.api.resources import GROUP, ProbeRun, Resource, UtilizationProbe

MANAGED_BY = {"app.kubernetes.io/managed-by": "migprobe"}
PROBE_UID_LABEL = f"{GROUP}/probe-uid"


def run_name(probe: UtilizationProbe) -> str:
    return f"{_stem(probe, 44)}-{probe.metadata.generation}"


def pod_name(run: ProbeRun) -> str:
    return _stem(run, 57)


def owned_by(owner: Resource) -> list[dict[str, object]]:
    return [owner.reference() | {"controller": True}]


def _stem(owner: Resource, length: int) -> str:
    """The hash keeps apart long names, and a new object from its deleted namesake."""
    name = owner.metadata.name.replace(".", "-")[:length].rstrip("-")
    return f"{name}-{sha256(owner.metadata.uid.encode()).hexdigest()[:5]}"
