"""Grafana's variables in a query, such as $pod, ${pod:regex} and [[pod]]."""

import re
from collections.abc import Mapping

# Not $1, which label_replace uses.
PLACEHOLDER = re.compile(r"\$(?:\{([A-Za-z_]\w*)(?::\w+)?\}|([A-Za-z_]\w*))|\[\[([A-Za-z_]\w*)\]\]")
PLACEHOLDER_OR_ESCAPE = re.compile(rf"{PLACEHOLDER.pattern}|\\.")
PIECE = re.compile(
    r"(?P<tilde>~(?:\s|#[^\r\n]*+)*+)?"
    r"""(?P<string>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`)"""
    r"""|(?P<comment>#[^\r\n]*)|[^"'`#~]+"""
)
"""A string, with the end of =~ or !~ if it is a pattern. Or a comment, or what lies between."""
# Not the dot, which matches itself: a name must stay whole for `report --redact` to find it.
PATTERN_SYNTAX = re.compile(r"[\\+*?()|\[\]{}^$]")
DURATION = re.compile(r"\[[^\[\]\"]*\$[^\[\]\"]*\]|(?<=offset )\$\S+")
VARIABLE = "__variable__"


class BadPlaceholder(ValueError):
    """A placeholder is unknown, or stands where its value would not be text."""


def expand(expr: str, values: Mapping[str, str]) -> str:
    """The query with its placeholders filled. A value is never PromQL, and never a pattern."""

    def fill(text: str, quote: str = "", is_pattern: bool = False) -> str:
        def one(match: re.Match[str]) -> str:
            if not (name := match[1] or match[2] or match[3]):
                return match[0]
            if name not in values:
                known = ", ".join(f"${each}" for each in values)
                raise BadPlaceholder(f"{match[0]} is not one of the placeholders: {known}")
            value = PATTERN_SYNTAX.sub(r"\\\g<0>", values[name]) if is_pattern else values[name]
            if quote in ('"', "'"):
                # These escapes mean the same in both kinds of quotes, and end neither.
                return re.sub(r"[^\w.:+/-]", _escape, value)
            if not re.fullmatch(r"[\w.:+/-]*" if quote else "[0-9]+s?", value):
                raise BadPlaceholder(f"{match[0]} must stand inside single or double quotes")
            return value

        return (PLACEHOLDER if quote == "`" else PLACEHOLDER_OR_ESCAPE).sub(one, text)

    def piece(match: re.Match[str]) -> str:
        if string := match["string"]:
            return (match["tilde"] or "") + fill(string, string[0], bool(match["tilde"]))
        # The evidence keeps a query on one line, where a comment would swallow the rest.
        return "" if match["comment"] else fill(match[0])

    return PIECE.sub(piece, expr)


def _escape(char: re.Match[str]) -> str:
    return r"\\" if char[0] == "\\" else f"\\U{ord(char[0]):08x}"


def with_stand_ins(expr: str) -> str:
    """The query made fit to parse: 5m for each variable that is a duration, or else VARIABLE."""

    def duration(old: re.Match[str]) -> str:
        return "[5m:]" if ":" in old[0] else "[5m]" if old[0].startswith("[") else "5m"

    return PLACEHOLDER.sub(VARIABLE, DURATION.sub(duration, expr))
