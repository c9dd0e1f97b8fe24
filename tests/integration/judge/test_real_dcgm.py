"""What real DCGM reported under the real burner. fixtures/README.md describes the recordings."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.judge.play import judged
from benchmarks.judge.replay import replays, verdict_of
from benchmarks.judge.world import TIMERS
from migprobe.api.evidence import Evidence
from migprobe.judge import judge
from tests.support.scenes import ENGINE, Scene
from tests.unit.judge.test_worlds import PLAIN

FIXTURES = Path(__file__).parents[2] / "fixtures"
SAMPLE = list(replays())[::7]


def judge_saved(path):
    return judge(Evidence.model_validate(json.loads(path.read_text())["status"]["evidence"]))


@pytest.mark.parametrize("case", sorted({each.case for each in SAMPLE}))
def test_no_replay_has_a_wrong_verdict(case):
    verdicts = {each: verdict_of(each) for each in SAMPLE if each.case == case}
    assert [each for each, verdict in verdicts.items() if each.is_wrong(verdict)] == []
    least = {"one watcher": 1, "a second watcher that left": 0.9, "a wrong gain": 0.9}.get(
        case, 0.3
    )
    right = Counter(verdicts.values())["Failed" if case == "a wrong gain" else "Passed"]
    assert right >= least * len(verdicts)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("dcgm/*.run.json")), ids=lambda e: e.stem)
def test_a_saved_run_of_a_healthy_gpu_is_not_failed(path):
    must_pass = path.name.startswith(("one-watcher", "second-watcher-gone"))
    assert judge_saved(path).verdict in ("Passed", *["Inconclusive"] * (not must_pass))


def test_failed_scrapes_that_spoil_the_measured_interval_raise_no_alarm():
    assert judge_saved(FIXTURES / "simulated/failed-scrapes.json").verdict == "Inconclusive"


@pytest.mark.parametrize("timer", TIMERS)
def test_no_timer_that_dcgm_was_seen_to_have_raises_an_alarm(timer):
    worlds = (
        replace(PLAIN, seed=f"timer/{n}", timer=timer, slows_when_idle=True) for n in range(25)
    )
    assert "Failed" not in {judged(each)[0].verdict for each in worlds}


@pytest.mark.parametrize(
    "values",
    [
        pytest.param([0, 0.3, 1, 0.9, 0.7, 0.45, 0], id="it looks back two intervals"),
        pytest.param([0, 0.3, 1, 1, 0.7, 0.45, 0], id="it comes an interval late"),
        pytest.param([0, 0.37, 0.867, 0.853, 0.6, 0.39, 0.14, 0], id="all are a third longer"),
    ],
)
def test_a_long_window_is_a_doubt_and_no_fault(values):
    samples = [[30 * n - 21 + late, each] for n, each in enumerate(values) for late in (5, 20)]
    series = {"signal": "engine", "metric": ENGINE, "samples": samples}
    assert judge(Scene(hold=63).evidence({"series": [series]})).reason == "TooFewSamples"


@pytest.mark.parametrize(("gain", "reason"), [(1, "TelemetryAgrees"), (0.7, "ReadsLow")])
def test_a_field_on_a_timer_of_its_own_is_fitted_by_itself(gain, reason):
    for seed in range(10):
        tensor = Scene(seed + 100, hold=63).series("tensor", "TENSOR", lambda value: gain * value)
        scene = Scene(seed, hold=63)
        assert judge(scene.evidence({"series": [scene.series(), tensor]})).reason == reason
