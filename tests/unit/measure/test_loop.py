"""The loop in simulated time, on samples that arrive as the clock passes them."""

import pytest

from migprobe.judge.cadence import sample_wait_seconds
from migprobe.measure.loop import wait_for_judgement
from tests.support.scenes import T0, Scene

HOLD = 8
ENDED = T0 + 2 * HOLD


class Clock:
    def __init__(self):
        self.now = ENDED

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def waited(telemetry=lambda now: {}, delay=0):
    """The judgement, and how long after the load it came. Samples arrive `delay` seconds late."""
    scene, clock = Scene(collect=1, scrape=1, hold=HOLD), Clock()

    def read(_, now):
        series = scene.series()
        series["samples"] = [each for each in series["samples"] if T0 + each[0] + delay <= now]
        return scene.evidence({"series": [series]} | telemetry(now))

    return wait_for_judgement(read, scene.evidence(), clock), clock.now - ENDED


def test_a_final_verdict_is_given_at_once():
    judgement, seconds = waited()
    assert (judgement.verdict, seconds) == ("Passed", 0)


def test_late_samples_are_awaited_only_until_they_settle_the_verdict():
    judgement, seconds = waited(delay=HOLD + 2)
    assert judgement.verdict == "Passed"
    assert 2 < seconds < HOLD + 2


def test_missing_series_are_awaited_until_the_deadline():
    judgement, seconds = waited(lambda _: {"series": [], "deviceSeries": 0})
    assert judgement.reason == "SeriesMissing"
    assert seconds == pytest.approx(sample_wait_seconds(judgement.evidence.cadence))


def test_a_store_that_comes_back_in_time_gives_a_verdict():
    judgement, seconds = waited(lambda now: {"error": "down"} if now < ENDED + 9 else {})
    assert judgement.verdict == "Passed"
    assert seconds >= 9


def test_nvml_without_counters_is_not_awaited():
    judgement, seconds = waited(lambda _: {"source": "nvml", "series": [], "error": "no"})
    assert (judgement.verdict, seconds) == ("Inconclusive", 0)
