import pytest
from jinja2 import Environment, UndefinedError
from jinja2.meta import find_referenced_templates
from pydantic import ValidationError

from migprobe.api.catalogue import _FILES, PASSIVE, PHRASES, PROBE, Variant
from migprobe.api.findings import Facts, Reason, Severity, finding, passive_finding
from migprobe.api.status import RunStatus
from migprobe.api.wording import render
from scripts import write_reasons, write_reasons_page

ENTRIES = [*PROBE.values(), *PASSIVE.values()]


def test_the_enum_matches_the_catalogue():
    assert write_reasons.MODULE.read_text() == write_reasons.module(), "run `make crds`"


@pytest.mark.wording
def test_the_reference_page_matches_the_catalogue():
    assert write_reasons_page.PAGE.read_text() == write_reasons_page.page(), "run `make docs`"


def test_headlines_and_usual_fixes_need_no_facts():
    assert all(render(each.headline) and render(each.fix) for each in ENTRIES)


def test_every_template_parses_and_includes_only_known_phrases():
    variants = [each for entry in ENTRIES for each in entry.variants.values()]
    texts = [text or "" for each in (*ENTRIES, *variants) for text in (each.message, each.fix)]
    trees = map(Environment().parse, [*texts, *PHRASES.values()])
    assert {name for tree in trees for name in find_referenced_templates(tree)} <= PHRASES.keys()


def test_no_two_files_define_the_same_phrase():
    assert len(PHRASES) == sum(len(each["phrases"]) for each in _FILES.values())


def test_a_status_refuses_a_reason_that_only_explain_gives():
    with pytest.raises(ValidationError):
        RunStatus(reason=Reason.XID_ERROR)


@pytest.fixture
def variant(monkeypatch):
    added = Variant(
        message="{{ node }} read {{ level | percent }}.",
        fix="First: {{ usual_fix }}",
        severity=Severity.NOTE,
        confidence="likely",
    )
    for entries in (PROBE, PASSIVE):
        monkeypatch.setitem(entries["Throttled"].variants, "added", added)
    return Reason.THROTTLED, "added"


def test_a_finding_stores_the_facts_that_have_a_field_and_keeps_them_as_text(variant):
    found = finding(*variant, node="{{ 7 * 7 }}", level=0.25)
    assert found.message == "{{ 7 * 7 }} read 25%."
    assert found.fix == f"First: {render(Reason.THROTTLED.entry.fix)}"
    assert found.facts == Facts(variant="added", node="{{ 7 * 7 }}")
    assert found.severity is Severity.NOTE


def test_only_a_passive_finding_has_a_confidence(variant):
    assert passive_finding(*variant, node="a", level=1).to_wire()["confidence"] == "likely"
    assert "confidence" not in finding(*variant, node="a", level=1).to_wire()


def test_a_missing_fact_is_an_error_and_never_a_gap_in_the_text(variant):
    with pytest.raises(UndefinedError):
        finding(*variant, level=1)
