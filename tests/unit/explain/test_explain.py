import json
import os
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from migprobe.api.findings import Reason
from migprobe.cli import app
from migprobe.explain import readers
from migprobe.explain.reasons import Passive
from tests.support.history import HOLDERS, RATIO, UNITS
from tests.support.pastes import ENGINE, LISTING, PASTES, UTIL, line, process, row, sliced

ROOT = Path(__file__).parents[3]
CASES = Path(os.environ.get("MIGPROBE_SHARED", ROOT.parent / "shared")) / "cases"
SAVED_AS = {
    "as it is": str.encode,
    "CRLF and a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "collapsed": lambda text: re.sub(" +", " ", text).encode(),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 ").encode(),
    "fenced": lambda text: f"```console\n{text}\n```\n".encode(),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text).encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
}


def explain(data, *arguments):
    return CliRunner().invoke(app, ["explain", "-", *arguments], data, catch_exceptions=False)


def diagnosis(data, *files):
    result = explain(data, *map(str, files), "-o", "json")
    assert result.exit_code != 2, result.stderr
    return json.loads(result.stdout)


def gist(answer):
    return answer["gpus"], answer["slices"], {each["reason"] for each in answer["findings"]}


@pytest.mark.parametrize("name", PASTES)
def test_each_format_however_it_was_saved(name):
    text, gpus, slices, *reasons = PASTES[name]
    for how, save in SAVED_AS.items():
        answer = diagnosis(save(text))
        assert gist(answer) == (gpus, slices, set(reasons)), how
        assert answer["sources"][0]["firstUnread"] == [], how


@pytest.mark.skipif(not CASES.is_dir(), reason=f"no public cases in {CASES}: set MIGPROBE_SHARED")
@pytest.mark.parametrize("how", SAVED_AS)
def test_the_public_cases(how):
    labelled = sorted(CASES.glob("*/expected.json"))
    assert labelled
    for labels in labelled:
        expected = json.loads(labels.read_text())
        (file,) = set(labels.parent.iterdir()) - {labels}
        gpus, slices, reasons = gist(diagnosis(SAVED_AS[how](file.read_text())))
        assert (gpus, slices) == (expected["gpus"], expected["slices"]), file
        assert reasons >= set(expected["must"]), file
        assert not reasons & set(expected["must_not"]), file


@pytest.mark.parametrize(
    ("name", "code"), [("xid", 1), ("table", 0), ("table, twice", 0), ("-L", 3), ("params", 3)]
)
def test_exit_codes(name, code):
    assert explain(PASTES[name][0]).exit_code == code


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "nothing in it"),
        (b"\x7fELF" + bytes(range(256)) * 4, "it is binary"),
        (b"Dear diary\n", 'line 1 is "Dear diary"'),
        (b"name,age\nrex,3\n", "nothing in it"),
        (b'{"kind": "Pod"}', "nothing in it"),
        (b'level=fatal msg="the database is gone"', "nothing in it"),
        (b'node_load1{instance="a"} 3', "nothing in it"),
        (b"# HELP DCGM_FI_DEV_GPU_UTIL GPU utilization\n", "nothing in it"),
    ],
)
def test_bad_input_says_what_was_expected(data, words):
    result = explain(data)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert "expected the DCGM exporter's" in result.stderr


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (file := tmp_path / "sparse").open("wb") as sparse:
        sparse.truncate(readers.MAX_BYTES + 1)
    assert "larger than 512 MB" in explain(line(UTIL, 0), str(file)).stderr


def test_a_pipe_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(readers, "MAX_BYTES", 1000)
    assert "larger than" in explain(line(UTIL, 0) * 100).stderr


def test_unread_lines_are_counted_and_shown():
    (source,) = diagnosis(line(UTIL, 0) + "What is this?\n" * 7)["sources"]
    assert (source["lines"], source["unread"]) == (8, 7)
    assert source["firstUnread"][0] == {"line": 2, "text": "What is this?"}


def test_prose_is_no_row_of_a_csv():
    answer = diagnosis("$ nvidia-smi --query-gpu=name --format=csv\nname\nTesla T4\nAny idea?\n")
    assert (answer["gpus"], answer["sources"][0]["unread"]) == (1, 1)


def test_outside_text_stays_text():
    shown = explain(line(ENGINE, 0, pod="[red]:smile:\x1b]0;x\x07") + "\x1b]0;y\x07?").stdout
    assert "[red]:smile:" in shown
    assert not {"\x1b", "\x07"} & set(shown)


@pytest.mark.parametrize("order", [1, -1])
def test_files_about_one_machine_are_combined(tmp_path, order):
    model = "NVIDIA A100-SXM..."
    texts = [
        LISTING,
        row(0, 0, "N/A", model, mig="Enabled") + row(1, 9000, "N/A", model),
        sliced(ENGINE, 0, 3) + sliced(ENGINE, 0, 9),
        "#Entity GRACT\nGPU 1 0.0\nGPU-I 0 0\nGPU-I 1 0\n",
    ][::order]
    for number, text in enumerate(texts):
        (tmp_path / str(number)).write_text(text)
    answer = diagnosis(texts[0], *sorted(tmp_path.iterdir())[1:])
    assert gist(answer) == (2, 2, {"AllocatedButIdle", "GpuUtilAbsentOnMig"})


@pytest.mark.parametrize(
    ("processes", "words", "pins"),
    [
        ("", "The likely cause is one job", True),
        (process(0, 41) + process(1, 41), "Process 41 has spread", True),
        (process(0, 41) + process(1, 42), "2 devices held", False),
    ],
)
def test_one_job_on_all_gpus(processes, words, pins):
    (finding,) = diagnosis(row(0, 3000) + row(1, 3000) + processes)["findings"]
    assert words in finding["message"]
    assert ("CUDA_VISIBLE_DEVICES" in finding["fix"]) == pins


LINES = sorted({each for text, *_ in PASTES.values() for each in text.splitlines()})


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(LINES), st.integers(0, 150), st.text(max_size=4))))
def test_damaged_pastes_never_crash(parts):
    text = "\n".join(each[:at] + noise + each[at + 1 :] for each, at, noise in parts)
    assert explain(text.encode()).exit_code in (0, 1, 2, 3)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 80_000), st.integers(0, 100)), min_size=1, max_size=8))
def test_every_format_tells_the_same_story(gpus):
    numbered = list(enumerate(gpus))
    table = "".join(row(n, used, f"{util}%") for n, (used, util) in numbered)
    csv = "index, memory.used [MiB], utilization.gpu [%]\n"
    csv += "".join(f"{n}, {used} MiB, {util} %\n" for n, (used, util) in numbered)
    dmon = "#Entity FBUSD GPUTL\n" + "".join(f"GPU {n} {a} {b}\n" for n, (a, b) in numbered)
    idle = {"AllocatedButIdle" for used, util in gpus if used >= 800 and util <= 2}
    assert [gist(diagnosis(text)) for text in (table, csv, dmon)] == [(len(gpus), 0, idle)] * 3


def test_the_manual_has_every_reason_and_shared_ones_keep_their_layer():
    manual = (ROOT / "docs/explain.md").read_text() + (ROOT / "docs/audit.md").read_text()
    assert [each for each in Passive if f"| `{each}` |" not in manual] == []
    layers = {each.value: each.layer for each in Reason}
    assert [each for each in Passive if layers.get(each, each.layer) is not each.layer] == []


def test_the_walk_throughs_run_as_shown(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/explain.md").read_text()
    shown = re.findall(r"```console\n\$ migprobe (explain .*)\n((?s:.*?))```", page)
    assert len(shown) >= 2
    for command, output in shown:
        assert CliRunner().invoke(app, shlex.split(command)).stdout.split() == output.split()


def graded(*parts):
    answer = diagnosis("".join(parts))
    return [(each["reason"], each["severity"], each["confidence"]) for each in answer["findings"]]


HEAD = "$ dcgmi dmon\n#Entity GPUTL GRACT SMACT\n"
GOOD, ZERO, BLANK = "GPU 0 100 0.99 0.9\n", "GPU 0 100 0.000 0.000\n", "GPU 0 100 N/A N/A\n"
STUCK = [("ProfilingStuck", "warning", "possible")]
STARTED = 'level=info msg="Starting dcgm-exporter"\n'


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([HEAD, GOOD, ZERO * 30], STUCK),
        ([HEAD, GOOD, ZERO * 3, GOOD], STUCK),
        ([HEAD, GOOD, HEAD, ZERO], STUCK),
        ([HEAD, ZERO * 2, GOOD, ZERO, GOOD], []),
        ([HEAD, GOOD, "GPU 0 0 0.000 0.000\n" * 30], []),
        ([line(UTIL, 99, pod="a") + line(ENGINE, e, pod="a") for e in (1, 0, 0, 0)], STUCK),
        ([HEAD, GOOD, BLANK * 30], [("ProfilingMetricsMissing", "error", "likely")]),
        ([HEAD, GOOD, HEAD, BLANK * 3], [("ProfilingMetricsMissing", "error", "likely")]),
        ([HEAD, GOOD, BLANK, GOOD], [("ProfilingMetricsMissing", "warning", "likely")]),
        ([HEAD, BLANK * 3, GOOD] * 2, []),
        ([row(util="100%"), line(UTIL, 0, pod="a")], STUCK),
        ([row(util="0%"), line(UTIL, 100, pod="a")], STUCK),
        (["index, utilization.gpu [%]\n0, 100 %\n", line(UTIL, 0, pod="a")], STUCK),
        ([row(util="100%"), line(UTIL, 70, pod="a")], []),
        ([row(util="100%"), line(f"{UTIL}_RATIO", 70, pod="a")], []),
        (
            ['level=error msg="Failed to collect metrics; host engine connection invalid"'],
            [("DcgmFailed", "error", "certain")],
        ),
        ([STARTED, 'level=error msg="No luck"'], [("DcgmFailed", "warning", "possible")]),
        ([STARTED, "2026/01/02 03:04:05 ERROR No luck"], [("DcgmFailed", "warning", "possible")]),
        ([STARTED, 'level=error msg="Not collecting NvSwitch metrics"'], []),
    ],
)
def test_a_good_reading_hides_no_bad_one(parts, expected):
    assert graded(*parts) == expected


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([HEAD, "GPU 0 100 1.0 0.01\n"], [("HollowLoad", "warning", "certain")]),
        ([row(util="100%"), "#Entity SMACT\nGPU 0 0.01\n"], [("HollowLoad", "warning", "likely")]),
        ([row(util="100%"), "#Entity SMACT\nGPU 0 0.000\n"], STUCK),
    ],
)
def test_a_hollow_load_is_certain_only_within_one_run(parts, expected):
    assert graded(*parts) == expected


@pytest.mark.parametrize(
    ("option", "loaded", "restricted"),
    [
        ("NVreg_RestrictProfilingToAdminUsers=1", "RmProfilingAdminOnly: 0", False),
        ('NVreg_RegistryDwords="RmProfilingAdminOnly=1"', "RmProfilingAdminOnly: 0", False),
        ("NVreg_RestrictProfilingToAdminUsers=0", "RmProfilingAdminOnly: 1", True),
        ("NVreg_RestrictProfilingToAdminUsers=1", "", True),
    ],
)
def test_the_drivers_own_word_beats_modprobe(option, loaded, restricted):
    lines = [f"options nvidia {option}\n", f"{loaded}\n"]
    assert [bool(graded(*lines)), bool(graded(*lines[::-1]))] == [restricted] * 2


@pytest.mark.parametrize(
    ("values", "severity"),
    [([1.004], "warning"), ([1.1], "warning"), ([1.11], "error"), ([1.004, -1], "error")],
)
def test_a_slight_overshoot_is_a_warning(values, severity):
    lines = (line(ENGINE, value, pod="a") for value in values)
    assert graded(*lines) == [("ValueOutOfRange", severity, "certain")]


@pytest.mark.parametrize("name", [name for name in HOLDERS if name.startswith("held")])
def test_a_tenant_does_not_pass_for_the_exporter(name):
    assert gist(diagnosis(line(ENGINE, 0, **HOLDERS[name][0])))[2] == {"AllocatedButIdle"}


@pytest.mark.parametrize("name", UNITS)
def test_the_unit_of_the_ratio_is_that_of_its_exporter(name):
    level, gpus = UNITS[name]
    lines = [line("DCGM_FI_PROF_SM_ACTIVE", 0.01, pod="p0", UUID="GPU-0", Hostname="a")]
    for gpu, (node, metrics) in enumerate(gpus):
        labels = {"gpu": gpu, "UUID": f"GPU-{gpu}", "Hostname": node, "pod": f"p{gpu}"}
        for metric, values in metrics.items():
            lines += [
                line(metric, v, **labels) for v in (values if type(values) is list else [values])
            ]
    answer = diagnosis("".join(lines))
    assert ("HollowLoad" in gist(answer)[2]) is ((level or 0) >= 0.9)
    assert any("percentage or a ratio" in step for step in answer["next"]) is (level is None)


def test_a_ratio_of_no_known_unit_is_no_reading():
    answer = diagnosis(line(RATIO, 1))
    assert (answer["findings"], answer["exitCode"]) == ([], 3)


@pytest.mark.parametrize(("value", "wrong"), [(1.7, True), (70, False), (170, True)])
def test_the_ratio_is_out_of_range_in_its_own_unit(value, wrong):
    assert ("ValueOutOfRange" in gist(diagnosis(line(RATIO, value, pod="a")))[2]) is wrong


@pytest.mark.parametrize(
    ("model", "profile", "value", "scaled"),
    [
        ("NVIDIA A30", "2g.12gb", 0.5, True),
        ("NVIDIA A30", "2g.12gb", 0.286, False),
        ("NVIDIA A30", "4g.24gb", 0.571, False),
        ("NVIDIA A30", "4g.24gb", 1, False),
        ("nvidia rtx pro 6000 blackwell server edition", "2g.48gb", 0.5, True),
        ("NVIDIA A100-SXM4-80GB", "2g.20gb", 0.286, True),
        ("NVIDIA A100-SXM4-80GB", "2g.20gb", 0.5, False),
    ],
)
def test_a_share_is_of_the_cards_own_size(model, profile, value, scaled):
    answer = diagnosis(sliced(ENGINE, value, 1, profile, modelName=model, pod="a"))
    assert ("ScaledToWholeGpu" in gist(answer)[2]) is scaled
