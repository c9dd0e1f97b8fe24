"""Writes the end of docs/reference/reasons.md from the catalogue."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from migprobe.api.catalogue import PASSIVE, PROBE, Entry
from migprobe.api.findings import Layer, Reason, Severity
from migprobe.api.wording import render

DOCS = Path(__file__).parent.parent / "docs"
PAGE = DOCS / "reference" / "reasons.md"
MARK = "<!-- `make docs` writes the rest of this page from the catalogue. Do not edit it. -->\n"
TITLES = {Layer.ALL: "No fault"}


def page() -> str:
    prose, _ = PAGE.read_text().split(MARK)
    return prose + MARK + "".join(f"\n{block}\n" for block in _blocks())


def _blocks() -> Iterator[str]:
    for layer in Layer:
        yield f"## {TITLES.get(layer, layer.capitalize())}"
        for reason in (each for each in Reason if each.layer is layer):
            yield f"### {reason}"
            yield f"{render(reason.entry.headline)}."
            entries = filter(None, (PROBE.get(reason), PASSIVE.get(reason)))
            yield "\n".join(line for entry in entries for line in _lines(entry))


def _lines(entry: Entry) -> Iterator[str]:
    for command, evidence in entry.evidence.items():
        who = f"A probe ({_outcome(entry)})" if command == "probe" else f"`{command}`"
        yield f"- **{who}:** {_linked(evidence)}"
    # GitHub begins a formula with $.
    yield "  - *Fix:* " + render(entry.fix).replace("$", r"\$")


def _outcome(entry: Entry) -> str:
    outcome = entry.verdict if entry.severity is Severity.ERROR else entry.severity
    return outcome + ", can be accepted" * (entry.acceptable and entry.severity is Severity.ERROR)


def _linked(text: str) -> str:
    """The catalogue names a page by its file alone, so that pages can move."""
    paths = {each.name: os.path.relpath(each, PAGE.parent) for each in DOCS.rglob("*.md")}
    return re.sub(r"(?<=\]\()[-\w]+\.md", lambda name: paths.get(name[0], name[0]), text)


if __name__ == "__main__":
    PAGE.write_text(page())
