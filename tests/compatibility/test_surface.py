"""The public surface holds, and the check notices when it does not."""

import json
from typing import Annotated

import pytest
import typer
import yaml
from typer.testing import CliRunner

from migprobe.api.crds import crd_files
from migprobe.api.findings import Reason, Severity, Verdict
from migprobe.cli import app, exit_codes
from migprobe.controller import metrics
from tests.compatibility import snapshot, surface
from tests.compatibility.schemas import of_output, schema_of


@pytest.fixture(scope="module")
def live():
    return surface.facts()


@pytest.fixture(scope="module")
def definitions():
    return [yaml.safe_load(text) for text in crd_files().values()]


def test_the_surface_is_as_committed(live):
    snapshot.check(snapshot.FILE, live)


def crd_news(definitions, change):
    """`change` gets the probe's spec and status."""
    changed = json.loads(json.dumps(definitions))
    parts = changed[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    change(parts["spec"], parts["status"])
    return snapshot.additions(dict(surface.crds(definitions)), dict(surface.crds(changed)))


def field(parent, name):
    return parent["properties"][name]


CRD_BREAKS = {
    "removed": lambda spec, _: spec["properties"].pop("hold"),
    "another type": lambda spec, _: field(spec, "hold").update(type="integer"),
    "another default": lambda spec, _: field(spec, "tolerance").update(default=0.2),
    "a first default": lambda spec, _: field(spec, "hold").update(default="60s"),
    "newly required": lambda spec, _: spec.update(required=["hold"]),
    "a lower bound": lambda spec, _: field(spec, "queries").update(maxItems=2),
    "a first pattern": lambda spec, _: field(spec, "schedule").update(pattern="^@"),
    "a first enum": lambda spec, _: field(spec, "timeZone").update(enum=["UTC"]),
    "a value less": lambda spec, _: field(spec, "load")["enum"].remove("fp64"),
    "a reason less": lambda _, status: field(status, "reason")["enum"].pop(),
    "a further rule": lambda spec, _: spec["x-kubernetes-validations"].append({"rule": "false"}),
    "less evidence": lambda _, status: field(status, "evidence")["properties"].pop("gain"),
}


@pytest.mark.parametrize("name", CRD_BREAKS)
def test_a_narrower_crd_is_a_break(definitions, name):
    with pytest.raises(snapshot.Broken):
        crd_news(definitions, CRD_BREAKS[name])


def test_an_optional_field_or_a_further_value_is_only_new_and_prose_is_nothing(definitions):
    def change(spec, _):
        spec["properties"]["colour"] = {"type": "string", "maxLength": 9}
        field(spec, "load")["enum"].append("int8")
        field(spec, "hold")["description"] = "Reworded."

    assert crd_news(definitions, change) == [
        "v1alpha1 UtilizationProbe.spec.load allows int8",
        "v1alpha1 UtilizationProbe.spec.colour = string maxLength=9",
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda _, values: values["budget"].update(runs=values["budget"]["runs"] + 1),
        lambda schema, _: schema["properties"].pop("paused"),
        lambda schema, _: field(field(schema, "budget"), "runs").update(maximum=2),
        lambda schema, _: schema.update(required=["licenceKey"]),
    ],
)
def test_a_changed_chart_value_is_a_break(change):
    files = [surface.chart_file(name) for name in ("values.schema.json", "values.yaml")]
    before = dict(surface.chart_values(*files))
    change(*files)
    with pytest.raises(snapshot.Broken):
        snapshot.additions(before, dict(surface.chart_values(*files)))


def released(hold: Annotated[int, typer.Option("--hold", "-d")] = 5): ...
def renamed(hold: Annotated[int, typer.Option("--time", "-d")] = 5): ...
def without_its_letter(hold: int = 5): ...
def another_default(hold: Annotated[int, typer.Option("--hold", "-d")] = 6): ...
def bounded(hold: Annotated[int, typer.Option("--hold", "-d", max=9)] = 5): ...
def with_an_argument(node: str, hold: Annotated[int, typer.Option("--hold", "-d")] = 5): ...


@pytest.mark.parametrize(
    "changed", [renamed, without_its_letter, another_default, bounded, with_an_argument]
)
def test_a_changed_flag_is_a_break(changed):
    def facts(function):
        (one := typer.Typer(add_completion=False)).command()(function)
        return dict(surface.commands(typer.main.get_command(one), "x"))

    with pytest.raises(snapshot.Broken):
        snapshot.additions(facts(released), facts(changed))


def test_changes_to_the_code_itself_are_seen(live, monkeypatch):
    monkeypatch.setattr(Reason.READS_LOW.entry, "verdict", Verdict.INCONCLUSIVE)
    monkeypatch.setattr(Reason.XID_ERROR.entry, "severity", Severity.NOTE)
    monkeypatch.setitem(exit_codes.BY_VERDICT, "Skipped", 0)
    samples = metrics._samples
    monkeypatch.setattr(metrics, "_samples", lambda it: [*samples(it), ("paused", {"a": "b"}, 1)])
    with pytest.raises(snapshot.Broken) as caught:
        snapshot.additions(live, surface.facts())
    assert {line for line in str(caught.value).splitlines() if line.startswith("+")} == {
        "+ reason ReadsLow = exporter Inconclusive",
        "+ reason of explain XidError = device note",
        "+ exit on Skipped = 0",
        "+ metric migprobe_paused = gauge {a}",
    }


@pytest.mark.parametrize(
    ("command", "given"),
    [("explain", "GPU 0: Tesla T4 (UUID: GPU-1)\nWhat?"), ("report", "0.1.0/fleet.json")],
)
def test_the_keys_that_a_command_prints_are_among_the_facts(live, command, given):
    text = (surface.STORED / given).read_text() if command == "report" else given
    printed = json.loads(CliRunner().invoke(app, [command, "-", "-o", "json"], text).stdout)
    paths = {path for path, _ in of_output(f"json {command}", schema_of(printed))}
    assert len(paths) > 10
    assert paths <= live.keys()


def test_a_new_fact_asks_for_make_surface_which_adds_it(tmp_path):
    snapshot.extend(file := tmp_path / "surface.txt", {"a": "1", "b": ""})
    grown = {"a": "1", "b": "", "c": "x = y"}
    with pytest.raises(AssertionError, match="run `make surface`"):
        snapshot.check(file, grown)
    assert snapshot.extend(file, grown) == ["c = x = y"]
    snapshot.check(file, grown)


@pytest.mark.parametrize("broken", [{"a": "2", "b": "", "c": ""}, {"a": "1", "c": ""}])
def test_make_surface_cannot_bless_a_break(tmp_path, broken):
    snapshot.extend(file := tmp_path / "surface.txt", {"a": "1", "b": ""})
    before = file.read_text()
    for attempt in (snapshot.extend, snapshot.check):
        with pytest.raises(snapshot.Broken):
            attempt(file, broken)
    assert file.read_text() == before
