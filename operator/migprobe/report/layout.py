"""The slices of the loaded device's GPU."""

from dataclasses import dataclass

from migprobe.api.evidence import Evidence
from migprobe.dcgm.cards import size_of


@dataclass(frozen=True)
class Part:
    name: str
    detail: str
    size: int
    """In compute slices."""
    role: str
    """loaded, sibling or unlisted."""


def parts_of(evidence: Evidence) -> list[Part]:
    """Empty for a whole GPU."""
    device = evidence.burner.device if evidence.burner else None
    if device is None or (own := device.instance) is None:
        return []
    listed = {s.id: s.profile for s in evidence.telemetry.layout} if evidence.telemetry else {}
    profile = listed.pop(str(own.id), f"{own.slices}g")
    parts = [Part(profile, f"instance {own.id}, loaded", own.slices, "loaded")]
    for id_, profile in listed.items():
        parts.append(Part(profile, f"instance {id_}", size_of(profile) or 1, "sibling"))
    if (rest := own.parent_slices - sum(part.size for part in parts)) > 0:
        parts.append(Part(f"{rest}g", "free or not listed", rest, "unlisted"))
    return parts
