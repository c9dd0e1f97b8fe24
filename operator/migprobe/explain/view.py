"""A diagnosis for the terminal. Outside strings go in as Text, so none is read as markup."""

from collections import defaultdict
from collections.abc import Iterator

from rich.text import Text

from migprobe.api.catalogue import PASSIVE
from migprobe.api.diagnosis import Diagnosis, SourceFile
from migprobe.api.findings import PassiveFinding, Severity
from migprobe.api.wording import counted

STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold"}


def diagnosis_lines(diagnosis: Diagnosis, verbose: bool) -> Iterator[Text]:
    counts = (diagnosis.gpus, "GPU"), (diagnosis.slices, "MIG slice")
    known = ", ".join(counted(number, noun) for number, noun in counts if number)
    yield Text.assemble((diagnosis.summary, "bold"), known and f" ({known})")

    routine = [each for each in diagnosis.findings if PASSIVE[each.reason].routine]
    # Where a paste shows nothing else, such a note is likely the answer.
    hidden = [] if verbose or (diagnosis.sources and routine == diagnosis.findings) else routine
    yield from _findings([each for each in diagnosis.findings if each not in hidden])

    steps = diagnosis.next if verbose else diagnosis.next[:1]
    yield from (Text.assemble(("\nNext: ", "bold"), step) for step in steps)
    for source in diagnosis.sources:
        if verbose or source.unread:
            yield from _source(source)
    more = len(diagnosis.next) - len(steps)
    if left := [each.reason.value for each in hidden] + [counted(more, "more step")] * bool(more):
        yield Text(f"\n--verbose adds: {', '.join(left)}", "dim")


def _findings(findings: list[PassiveFinding]) -> Iterator[Text]:
    """Findings that differ only in their message share a title and a fix."""
    groups = defaultdict(list)
    for each in findings:
        groups[each.severity, each.reason, each.confidence, each.fix].append(each.message)
    for (severity, reason, confidence, fix), messages in groups.items():
        doubt = "" if confidence == "certain" else f" ({confidence})"
        yield Text.assemble((f"\n{severity.capitalize()}: {reason}", STYLES[severity]), doubt)
        yield from (Text(f"  {line}") for line in (*messages, f"Fix: {fix}"))


def _source(source: SourceFile) -> Iterator[Text]:
    lines = f"{counted(source.lines, 'line')}, {source.unread:,} not understood"
    yield Text(f"\nRead {source.name} as {', '.join(source.formats)}: {lines}")
    yield from (Text(f"  line {each.line}: {each.text}") for each in source.first_unread)
