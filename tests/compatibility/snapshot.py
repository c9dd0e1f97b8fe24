"""The committed facts, and how the live ones differ from them."""

from pathlib import Path

FILE = Path(__file__).with_name("surface.txt")
HEADER = "# The public surface. `make surface` adds to it: see docs/reference/compatibility.md.\n"


class Broken(Exception):
    """The message lists what users would lose."""


def parse(text):
    lines = (line.partition(" = ") for line in text.splitlines() if not line.startswith("#"))
    return {subject: value for subject, _, value in lines}


def as_text(facts):
    return HEADER + "".join(f"{_line(subject, facts[subject])}\n" for subject in sorted(facts))


def additions(kept, live):
    """Raises Broken unless every kept fact still holds."""
    lost = [
        f"- {_line(subject, value)}"
        + (f"\n+ {_line(subject, live[subject])}" if subject in live else "")
        for subject, value in kept.items()
        if live.get(subject) != value
    ]
    if lost:
        raise Broken(
            "\n".join(["This breaks the public surface (docs/reference/compatibility.md):", *lost])
        )
    return [_line(subject, value) for subject, value in live.items() if subject not in kept]


def check(file, live):
    if new := additions(parse(file.read_text()), live):
        raise AssertionError("\n".join(["These facts are new: run `make surface`.", *new]))


def extend(file, live):
    """Only ever adds, so it cannot bless a break."""
    kept = parse(file.read_text()) if file.exists() else {}
    new = additions(kept, live)
    file.write_text(as_text(live | kept))
    return new


def _line(subject, value):
    return f"{subject} = {value}" if value else subject
