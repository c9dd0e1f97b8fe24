from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.judge.play import judged
from benchmarks.judge.world import Clocks
from migprobe.judge import judge
from tests.support.scenes import Scene
from tests.unit.judge.test_worlds import PLAIN

OFFSETS = st.just(0) | st.floats(-30, 30) | st.floats(-1e5, 1e5)


def variants_of(judgement):
    return {each.facts.variant for each in judgement.findings if each.reason == "TelemetryLate"}


@settings(max_examples=40)
@given(
    OFFSETS,
    OFFSETS,
    OFFSETS,
    st.sampled_from([(), ("ScaledToSmallestSlice",), ("ProfilingStuck",)]),
)
def test_a_skew_that_can_be_measured_changes_no_verdict(node, store, operator, faults):
    world = replace(PLAIN, collect=5, scrape=1, faults=faults, clocks=Clocks(node, store, operator))
    judgement = judged(world)[0]
    assert judgement.reason == (faults[0] if faults else "TelemetryAgrees")
    warned = any(each.reason == "TelemetryLate" for each in judgement.findings)
    assert warned == (abs(store - node) > 5) or abs(abs(store - node) - 5) < 3


@pytest.mark.parametrize("offset", [-3600, -300, -60, -8, 8, 60, 300, 3600])
@pytest.mark.parametrize("cadence", [(1, 1), (30, 15)])
def test_a_skew_that_cannot_be_measured_is_not_blamed_on_the_exporter(offset, cadence):
    clocks = Clocks(store=offset, store_tells=False)
    world = replace(PLAIN, collect=cadence[0], scrape=cadence[1], clocks=clocks)
    assert judged(world)[0].verdict != "Failed"


@pytest.mark.parametrize("ahead", [60, 300, 3600])
def test_nor_is_a_scraper_whose_clock_is_ahead_of_its_stores(ahead):
    assert judged(replace(PLAIN, skew=ahead))[0].verdict != "Failed"


def test_pod_labels_that_end_early_show_a_skew_in_evidence_without_clocks():
    scene = Scene(collect=1, scrape=1, hold=6, skew=-8, half=0.42)
    burner = {"pod": "m/b", "label": "pod", "first": 0.5, "last": 4.5}
    judgement = judge(scene.evidence({"holders": [burner]}, pod="m/b"))
    assert judgement.reason == "TelemetryLate"
    assert variants_of(judgement) == {"labels_early"}


@pytest.mark.parametrize("cadence", [(1, 1, 6), (30, 15, 63)])
def test_a_series_that_falls_as_the_load_rises_fails_and_blames_no_clock(cadence):
    for seed in range(20):
        scene = Scene(seed, *cadence[:2], hold=cadence[2], distort=lambda value: 1 - value)
        judgement = judge(scene.evidence())
        assert judgement.reason == "ReadsLow", seed
        assert not variants_of(judgement)


@pytest.mark.parametrize("variant", [0, 1], ids=["a queue", "old values"])
def test_late_samples_blame_no_clock_that_was_measured(variant):
    world = replace(PLAIN, collect=1, scrape=1, faults=("TelemetryLate",), variant=variant)
    judgement = judged(world)[0]
    assert judgement.reason == "TelemetryLate"
    assert variants_of(judgement) <= {"labels_late", "samples_off", "old_values"}
    assert "clock" not in judgement.findings[0].fix
