"""The result of `explain` and of `audit`."""

from collections.abc import Iterable
from typing import Any

from migprobe.api.findings import PassiveFinding, Severity
from migprobe.api.model import Model, one_line
from migprobe.api.wording import counted

INCONCLUSIVE = 3


class UnreadLine(Model):
    line: int
    text: str


class SourceFile(Model):
    """A file that `explain` read."""

    name: str
    formats: list[str]
    lines: int
    unread: int
    first_unread: list[UnreadLine]


class Diagnosis(Model):
    summary: str
    exit_code: int
    gpus: int | None
    slices: int | None
    findings: list[PassiveFinding]
    next: list[str]
    """What to collect or run next."""
    sources: list[SourceFile]

    @classmethod
    def of(
        cls,
        gpus: int | None,
        slices: int | None,
        findings: Iterable[PassiveFinding],
        next: Iterable[str],
        measured: bool,
        sources: Iterable[SourceFile] = (),
    ) -> "Diagnosis":
        """`measured` says whether there was activity to check. Without it, silence is no pass."""
        ranked = sorted(findings, key=lambda each: list(Severity).index(each.severity))
        if faults := [each for each in ranked if each.severity is not Severity.NOTE]:
            reasons = dict.fromkeys(each.reason for each in faults)
            summary = f"{counted(len(reasons), 'problem')}: {', '.join(reasons)}"
            code = int(faults[0].severity is Severity.ERROR)
        elif measured:
            summary, code = "No fault shows in these readings", 0
        else:
            summary, code = "Inconclusive: there is no reading of activity to check", INCONCLUSIVE
        return cls(
            summary=summary,
            exit_code=code,
            gpus=gpus,
            slices=slices,
            findings=ranked,
            next=[one_line(step, 600) for step in next],
            sources=list(sources),
        )

    def to_wire(self) -> dict[str, Any]:
        """An unknown count is null, not left out."""
        return super().to_wire() | {"gpus": self.gpus, "slices": self.slices}
