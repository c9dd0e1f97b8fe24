"""What a check returns, and how that becomes a finding."""

from dataclasses import dataclass, replace
from typing import Any

from migprobe.api.evidence import Source
from migprobe.api.findings import WORDS_BYTES, Finding, Layer, Reason, Severity, finding
from migprobe.api.model import one_line
from migprobe.api.wording import phrase

REMARKS = ("in_duplicate", "at_rest", "rest_not_seen", "agreeing")
"""Facts that the judge may add to any result."""


@dataclass(frozen=True)
class Found:
    """A reason, the variant of it in the catalogue, and the facts for that variant's text."""

    reason: Reason
    variant: str
    facts: dict[str, Any]
    accepted: bool = False

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.accepted else self.reason.entry.severity_of(self.variant)

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def adding(self, **facts: object) -> "Found":
        return replace(self, facts=self.facts | facts)

    def rendered(self, source: Source) -> Finding:
        """In words for a cluster or for one machine."""
        facts = self.facts | {"local": source is not Source.PROMETHEUS, "reader": source.reader}
        plain = finding(self.reason, self.variant, accepted=self.accepted, **facts)
        changes: dict[str, object] = {"severity": self.severity, "accepted": self.accepted or None}
        if self.accepted or any(map(facts.get, REMARKS)):
            remarks = {name: facts.get(name) for name in REMARKS} | {"accepted": self.accepted}
            message = phrase("with_remarks", message=plain.message, **remarks)
            changes["message"] = one_line(message, WORDS_BYTES)
        if source is Source.NVML and self.is_error and self.reason.layer is Layer.EXPORTER:
            changes["fix"] = phrase("nvml_is_wrong")
        return plain.model_copy(update=changes)


def found(reason: Reason, variant: str = "", /, **facts: Any) -> Found:
    return Found(reason, variant, facts)
