import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from migprobe.api import saved
from migprobe.api.findings import Reason
from migprobe.cli import app
from migprobe.planner.steps import refused_status
from tests.support.report_cases import saved as as_saved
from tests.support.report_cases import states
from tests.support.report_fleets import large, listed
from tests.unit.cli.test_judge import PROBE, TEXT, damaged, paths

ROOT = Path(__file__).parents[3]
FLEET = json.loads(json.dumps(listed(large(3))))


def invoke(*arguments, data=None):
    text = data if isinstance(data, str | bytes | None) else json.dumps(data)
    return CliRunner().invoke(app, [*map(str, arguments)], input=text, catch_exceptions=False)


@pytest.mark.parametrize(
    ("state", "code"),
    [("nvml", 0), ("ReadsLow", 1), ("neighbour", 3), ("no-device", 3), ("stalled", 3)],
)
def test_the_exit_code_follows_the_verdict(state, code):
    result = invoke("report", "-", data=states()[state])
    assert (result.exit_code, result.stdout[:15]) == (code, "<!doctype html>")


@pytest.mark.parametrize(
    "data",
    [
        json.dumps({"kind": "List", "items": FLEET[::-1]}),
        yaml.safe_dump_all(FLEET),
        f"{json.dumps(FLEET[0])}\n{json.dumps({'items': FLEET[1:]})}\n",
    ],
    ids=["list", "yaml", "two commands"],
)
def test_it_reads_a_probe_with_its_runs(data):
    fleet = json.loads(invoke("report", "-", "-o", "json", data=data).stdout)["fleet"]
    assert len(fleet["targets"]) == fleet["coverage"]["targets"] == 9


def test_it_takes_a_list_that_judge_refuses_for_its_size():
    padded = TEXT + " " * saved.MAX_YAML_BYTES
    assert [invoke(each, "-", data=padded).exit_code for each in ("report", "judge")] == [0, 2]


def test_it_draws_what_judge_prints():
    judged = invoke("judge", "-", "-o", "json", data=TEXT).stdout
    assert invoke("report", "-", data=judged).exit_code == 0


def test_judge_sends_a_fleet_to_its_runs():
    result = invoke("judge", "-", data=FLEET[0])
    assert (result.exit_code, "judge one of its runs" in result.stderr) == (2, True)


def test_to_writes_the_file_and_nothing_else(tmp_path):
    file = tmp_path / "bug.md"
    result = invoke("report", "-", "-o", "markdown", "--redact", "--to", file, data=TEXT)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "**Node:** NODE_1" in file.read_text()
    result = invoke("report", "-", "--to", tmp_path, data=TEXT)
    assert (result.exit_code, "cannot write" in result.stderr) == (2, True)


def test_on_a_terminal_the_page_goes_to_a_file_in_this_folder(tmp_path):
    ours, theirs = pty.openpty()
    data = json.dumps(PROBE | {"metadata": {"name": "../a b"}}).encode()
    command = [sys.executable, "-m", "migprobe", "report", "-"]
    subprocess.run(command, input=data, stdout=theirs, cwd=tmp_path, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert [each.name for each in tmp_path.iterdir()] == ["_._a_b.html"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "expected a UtilizationProbe"),
        (b"\x89PNG\xff\xfe", "neither JSON nor YAML"),
        ("a: b\n" * 2**20, "must be JSON"),
        ({"items": [PROBE, PROBE]}, "2 of the kind UtilizationProbe"),
        ({"items": FLEET[1:]}, "9 of the kind ProbeRun"),
        ({"items": [FLEET[0], FLEET[1] | {"spec": 1}]}, "items.1.spec"),
        (PROBE | {"status": {"verdict": "Passed"}}, "status.evidence"),
        (damaged(["burner", "phases", 1, "busy"], "half"), "status.evidence.burner.phases.1.busy"),
    ],
    ids=range(8),
)
def test_bad_input_names_its_cause(data, words):
    result = invoke("report", "-", data=data)
    assert (result.exit_code, result.stdout, words in result.stderr) == (2, "", True)


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    file = tmp_path / "huge.json"
    file.touch()
    os.truncate(file, saved.MAX_LIST_BYTES + 1)
    monkeypatch.delattr(saved, "read_all")
    assert "larger than 512 MiB" in invoke("report", file).stderr
    assert "cannot read" in invoke("report", tmp_path / "absent").stderr


@settings(max_examples=60)
@given(
    st.sampled_from(list(paths(PROBE["status"]["evidence"]))),
    st.sampled_from([None, 0, -1, 1e-9, 1e18, 1e300, "", "\x1b[2J", [], {}]),
    st.sampled_from(["html", "markdown"]),
)
def test_damaged_evidence_never_crashes_it(path, value, output):
    result = invoke("report", "-", "-o", output, "--redact", data=damaged(path, value))
    assert result.exit_code in (0, 2)
    assert "\x1b" not in result.output


def test_the_wheel_has_the_templates():
    shipped = {Path(each.path) for each in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert set((ROOT / "operator/migprobe/report/templates").iterdir()) < shipped


@pytest.mark.parametrize("kind", ["ProbeRun", "UtilizationProbe"])
@pytest.mark.parametrize("output", ["html", "markdown", "json"])
def test_it_draws_a_verdict_whose_evidence_the_api_server_refused(kind, output):
    status = refused_status(Reason.OPERATOR_ERROR, "HTTP 422", pod=None)
    result = invoke("report", "-", "-o", output, "--redact", data=as_saved(status, kind))
    assert (result.exit_code, "HTTP 422" in result.stdout) == (3, True)


def test_a_pass_without_evidence_is_refused():
    status = PROBE["status"] | {"evidence": None}
    result = invoke("report", "-", data=PROBE | {"status": status})
    assert (result.exit_code, "status.evidence" in result.stderr) == (2, True)
