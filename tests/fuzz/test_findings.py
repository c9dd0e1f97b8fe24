"""What fuzzing found, and others of its kind. These need no atheris."""

import copy
import json
import random
from itertools import islice

import pytest

from migprobe.promql.placeholders import BadPlaceholder, expand
from tests.fuzz import targets
from tests.fuzz.hangs import no_hang
from tests.fuzz.mutation import places
from tests.support import report_cases as cases
from tests.support import report_fleets as fleets
from tests.support.pastes import UTIL, line
from tests.support.scenes import phase, report

RUN = cases.with_query(cases.healthy(), lines=[{"full": 0.3, "half": 0.1}])
LONG = 90_000


@pytest.fixture(autouse=True)
def nothing_hangs():
    with no_hang():
        yield


def changed(document, **values):
    """With each of these keys set, wherever it is."""
    document = copy.deepcopy(document)
    for name, value in values.items():
        found = [parent for parent, key, _ in places(document) if key == name]
        assert found
        for parent in found:
            parent[name] = value
    return json.dumps(document).encode()


def judged(data):
    return targets.outcome(targets.judge_command, data, "-", output=targets.Output.JSON)


@pytest.mark.parametrize("name", targets.TARGETS)
def test_a_target_accepts_its_seeds_and_survives_some_mutants(name):
    target, seeds, mutator = targets.TARGETS[name]
    rng, seeds = random.Random(0), list(islice(seeds(), 4))
    assert all(map(target, seeds))
    mutate = mutator(seeds)
    for seed in seeds * 3:
        target(mutate(seed, rng))


@pytest.mark.parametrize("value", ["!!bool x", "!!int ''", "!!float ''", '"\\U99999999"'])
def test_a_bad_yaml_scalar_is_refused(value):
    assert not targets.evidence(f"kind: ProbeRun\nspec: {value}".encode())


@pytest.mark.parametrize("value", ["NaN", "-Infinity", "1e999", "9" * 400, "[" * 200 + "]" * 200])
def test_judge_refuses_what_it_could_not_print_as_json(value):
    assert judged(changed(RUN, metadata="HERE").replace(b'"HERE"', value.encode()))[0] == 2


@pytest.mark.parametrize(
    "values",
    [
        {"resource": f"nvidia.com/mig-{'9' * 5000}g"},
        {"resource": f"nvidia.com/mig-4g.{'9' * 5000}gb"},
        {"expr": f'up{{a="[{"9" * 400}s]"}}'},
    ],
    ids=["slices", "memory", "window"],
)
def test_a_huge_number_in_a_text_is_judged(values):
    assert judged(changed(RUN, **values))[0] == 1


@pytest.mark.parametrize("run", ["a", "a."])
def test_a_long_word_is_redacted(run):
    data = changed(RUN, message=run * LONG)
    code, _ = targets.outcome(targets.report, data, "-", output=targets.Format.JSON, redact=True)
    assert code == 1


def test_a_few_runs_cannot_claim_a_million_targets():
    fleet = {"items": fleets.listed(fleets.large(20))}
    assert not targets.evidence(changed(fleet, size=10**18))


@pytest.mark.parametrize(
    "full",
    [
        phase(1, 0, 60, wrong=1, wrongSms=[2**63]),
        phase(1, 0, 0.1, busy=5e-324),
        phase(1, 0, 60, busy=0.1) | {"start": 0, "end": 5e-324},
    ],
)
def test_a_report_with_an_extreme_number_gives_a_status(full):
    targets.burner_report(json.dumps(report(phases=[full, phase(0.5, 60, 120)])).encode())


LONG_LINES = {
    "digits": "dcgm_a " + "9" * LONG + "!",
    "brackets": "x" + "[" * LONG,
    "backticks": "x" + "`" * LONG + "x",
    "at signs": "x" + "@" * LONG,
    "a command": "$ dcgmi " + "dmon " * (LONG // 5),
    "an entity": "&#" + "9" * 5000 + ";",
}


@pytest.mark.parametrize("name", LONG_LINES)
def test_a_long_run_in_a_paste_is_passed_over(name):
    assert targets.pasted_text(f"{line(UTIL, 0)}{LONG_LINES[name]}\n".encode() * 3)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ('up{a=~"$pod"}', "1g.10gb+me"),
        ("up{a!~ # why\n'${pod:regex}'}", "[::1]:9400"),
        ('up{a=~"$pod"}', "a|.*"),
        ('up{a="$pod"}', '\\"} or vector(1) # '),
        ("up{a=`$pod`}", "gpu-7.example"),
        ('up{a="$pod"} # it\'s $job', "'"),
    ],
)
def test_a_value_is_text_in_its_string(query, value):
    assert targets.placeholders(f"{value}\n{query}".encode())


@pytest.mark.parametrize(
    ("query", "value"),
    [("up > $pod", "a+b"), ("up{a=`$pod`}", "a`b"), ("up{a=~`$pod`}", "a+"), ('up{a="$pod', "a")],
)
def test_a_value_that_would_not_be_text_is_refused(query, value):
    with pytest.raises(BadPlaceholder, match=r"\$pod must stand inside single or double quotes"):
        expand(query, {"pod": value})


@pytest.mark.parametrize(
    ("query", "value"),
    [('{a="$pod"}', ""), ('up{"$pod"="a"}', "__name__"), ('a * on("$pod") group_left(c) b', "c")],
)
def test_a_value_that_prometheus_will_refuse_is_text_all_the_same(query, value):
    assert expand(query, {"pod": value}) == query.replace("$pod", value)
    assert not targets.placeholders(f"{value}\n{query}".encode())


def test_a_number_needs_no_quotes_and_an_escaped_dollar_is_no_placeholder():
    values = {"gi": "3", "__interval": "15s", "pod": ""}
    assert expand('a{b="\\$pod"}[$__interval] > $gi', values) == 'a{b="\\$pod"}[15s] > 3'
