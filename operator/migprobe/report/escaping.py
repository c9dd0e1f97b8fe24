"""Keeps outside text from being read as markup."""

import re
import sys

from markupsafe import Markup, escape

from migprobe.api.model import one_line

IN_BACKTICKS = "`([^`]+)`"
PLAIN_WORD = re.compile(
    r"(?i)\(?(?!.*(?:www\.|gh-))[^\W_]+(?:[_.,'/+=-][^\W_]+)*(?:%|\(s\))?[).,:;]*"
    r"|-[\d.]*\d|\d\d:\d\d:\d\d"
)
"""It cannot start emphasis, a link, a mention, an emoji, maths or a tag."""


class Markdown(str):
    """Text that has been escaped."""


def printable(value: object) -> object:
    is_outside = isinstance(value, str) and not isinstance(value, Markup)
    return one_line(str(value), sys.maxsize) if is_outside else value


def html_prose(text: str, query: str | None = None) -> Markup:
    """What is in backticks, and the `query` wherever it stands, is set as code."""
    code = Markup("<code>{}</code>")
    spans = _spans(text, query)
    return Markup().join(code.format(s) if is_code else escape(s) for s, is_code in spans)


def html_breakable(text: str) -> Markup:
    """Lets a long reason or metric wrap between its words."""
    words = re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", one_line(text, sys.maxsize))
    return Markup("<wbr>").join(words)


def markdown(value: object, query: str | None = None) -> Markdown:
    """GitHub links and mentions even escaped text, so any doubtful word becomes code."""
    if isinstance(value, Markdown):
        return value
    words: list[str] = []
    for span, is_code in _spans(str(value), query):
        if is_code:
            words.append(_code(span))
        else:
            words += (
                w if PLAIN_WORD.fullmatch(w) or w in ".,:" else _code(w) for w in span.split()
            )
    return Markdown(re.sub(r"(?<=`) ([.,:])(?= |$)", r"\1", " ".join(words)))


def markdown_cell(value: object) -> Markdown:
    return Markdown(markdown(value).replace("|", r"\|"))


def markdown_block(text: str, language: str) -> Markdown:
    fence = _fence(text, 3)
    return Markdown(f"{fence}{language}\n{printable(text)}\n{fence}")


def _spans(text: str, query: str | None) -> list[tuple[str, bool]]:
    code = f"{IN_BACKTICKS}|({re.escape(query) if query else '(?!)'})"
    parts = re.split(code, one_line(text, sys.maxsize))
    return [(part, index % 3 > 0) for index, part in enumerate(parts) if part]


def _code(text: str) -> str:
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
