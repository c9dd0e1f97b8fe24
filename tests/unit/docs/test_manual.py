"""The manual against the product: its links, commands, make targets and manifests."""

import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
import yaml
from markdown_it import MarkdownIt

from migprobe.api.resources import API_VERSION
from migprobe.api.spec import ProbeSpec, RunSpec
from migprobe.cli import app
from scripts import write_docs

ROOT = Path(__file__).parents[3]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
SPECS = {"UtilizationProbe": ProbeSpec, "ProbeRun": RunSpec}


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [each for block in blocks for each in (block, *(block.children or []))]


def code_blocks(page, *languages):
    return [
        each.content for each in tokens(page) if each.type == "fence" and each.info in languages
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = []
    for token, inline in zip(tokens(page), tokens(page)[1:], strict=False):
        if token.type == "heading_open":
            text = "".join(child.content for child in inline.children).lower()
            slug = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
            yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
            seen.append(slug)


def links(page):
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in tokens(page))
    return [unquote(each) for each in targets if each and not re.match("[a-z]+:", each)]


def commands(page, program):
    """The arguments of each call of the program in the page's shell blocks."""
    scripts = code_blocks(page, "sh", "bash", "shell")
    for session in code_blocks(page, "console"):
        scripts += re.findall(r"^\$ ((?:.*\\\n)*.*)", session, re.MULTILINE)
    for script in scripts:
        for line in script.replace("\\\n", " ").splitlines():
            if re.search(rf"\b{program}\b", line):
                yield from calls(line, program)


def calls(line, program):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for command in re.split("\0[|&;()<>]+(?=\0)", "".join(f"\0{word}" for word in lexer) + "\0"):
        words = re.sub(r"^(\0\w+=[^\0]*)*(\0kubectl)?", "", command).strip("\0").split("\0")
        if Path(words[0]).name == program:
            yield words[1:]


def complaint_about(arguments):
    """Parses them as the command line does, and runs nothing."""
    group = typer.main.get_command(app)
    start = next((n for n, word in enumerate(arguments) if word in group.commands), None)
    if start is None:
        command, rest = group, arguments
    else:
        command, rest = group.commands[arguments[start]], arguments[start + 1 :]
    try:
        with command.make_context("migprobe", list(rest)):
            return "no such command" if start is None else None
    except typer.Exit:  # --help
        return None
    except Exception as error:
        return error.format_message()


def make_targets(page):
    inline = (each.content for each in tokens(page) if each.type == "code_inline")
    quoted = (
        call for text in inline if re.search(r"\bmake ", text) for call in calls(text, "make")
    )
    words = (word for call in (*commands(page, "make"), *quoted) for word in call)
    return [word for word in words if re.fullmatch("[a-z][-a-z0-9]*", word)]


def specs(page):
    """A bare `spec:` is a probe's."""
    for block in code_blocks(page, "yaml"):
        for document in yaml.safe_load_all(block):
            if isinstance(document, dict) and list(document) == ["spec"]:
                yield ProbeSpec, document["spec"]
            elif isinstance(document, dict) and document.get("kind") in SPECS:
                assert document["apiVersion"] == API_VERSION
                yield SPECS[document["kind"]], document["spec"]


def everywhere(find):
    found = [(page, each) for page in PAGES for each in find(page)]
    assert found, "the manual has none, so this test no longer reads it right"
    return found


def test_every_link_and_anchor_resolves():
    def resolves(page, link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [(page.name, link) for page, link in everywhere(links) if not resolves(page, link)] == []


def test_every_migprobe_command_parses(monkeypatch):
    monkeypatch.chdir(ROOT)
    found = everywhere(lambda page: commands(page, "migprobe"))
    assert [(p.name, words, why) for p, words in found if (why := complaint_about(words))] == []


@pytest.mark.parametrize(
    "line",
    [
        "migprobe stauts",
        "a | .venv/bin/migprobe report - --redacted > b",
        "A=1 kubectl migprobe run 4g.40gb --load int8  # a comment",
        "migprobe wait",
    ],
)
def test_a_wrong_command_does_not_parse(line):
    (words,) = calls(line, "migprobe")
    assert complaint_about(words)


def test_every_make_target_exists():
    rules = re.findall(r"^([-a-z0-9 ]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    targets = " ".join(rules).split()
    assert [
        (page.name, each) for page, each in everywhere(make_targets) if each not in targets
    ] == []


def test_every_manifest_is_valid():
    for _, (model, spec) in everywhere(specs):
        parsed = model.model_validate(spec, extra="forbid", by_name=False)
        assert bool(parsed.resource) != bool(parsed.device_class), spec


def test_the_field_reference_matches_the_models():
    assert write_docs.PAGE.read_text() == write_docs.page(), "run `make docs`"
