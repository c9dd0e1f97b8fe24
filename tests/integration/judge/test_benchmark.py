from dataclasses import replace
from functools import cache

from benchmarks.judge.play import play
from benchmarks.judge.replay import replays
from benchmarks.judge.summary import summary
from migprobe.api.findings import Verdict


@cache
def outcomes():
    return [play(f"test/{number}") for number in range(500)]


def test_no_wrong_verdict_in_a_sample():
    figures, wrong = summary(outcomes(), {})
    assert wrong == []
    assert figures["right_cause"] >= 0.96
    assert figures["inconclusive_healthy"] <= 0.03


def test_a_judge_that_always_says_the_same_fails_the_benchmark():
    for verdict, key in ((Verdict.PASSED, "false_passes"), (Verdict.FAILED, "false_alarms")):
        forced = [replace(each, verdict=verdict) for each in outcomes()]
        figures, wrong = summary(forced, dict.fromkeys(replays(), verdict))
        assert min(figures[key], figures["real_dcgm_wrong"]) > 100
        assert len(wrong) == figures[key] + figures["real_dcgm_wrong"]
