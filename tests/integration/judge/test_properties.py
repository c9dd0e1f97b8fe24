import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migprobe.api.burner import TINY
from migprobe.api.evidence import Cadence
from migprobe.judge import judge
from migprobe.judge.cadence import default_hold
from tests.support.scenes import ENGINE, Scene, phase


def hold_for(collect, scrape):
    return default_hold(Cadence(collect_seconds=collect, scrape_seconds=scrape))


@st.composite
def scenes(draw, distort=lambda value: value, tenants=(False, True)):
    collect = draw(st.sampled_from([1, 5, 10, 15, 30, 60]))
    scrape = draw(st.sampled_from([1, 5, 15, 30, 60]))
    return Scene(
        seed=draw(st.integers(0, 10**6)),
        collect=collect,
        scrape=scrape,
        hold=hold_for(collect, scrape),
        skew=draw(st.floats(-1, 1)),
        spot=draw(st.booleans()),
        tenants=draw(st.sampled_from(tenants)),
        distort=distort,
    )


def test_the_default_hold():
    cadences = [(30, 15), (30, 30), (30, 60), (1, 1)]
    assert [hold_for(*cadence) for cadence in cadences] == [63, 120, 180, 6]


def test_no_chart_value_makes_the_default_hold_longer_than_a_probe_may_ask_for():
    assert hold_for(1800, 15) == 600


@given(scenes(tenants=[False]))
def test_healthy_telemetry_raises_no_alarm_at_any_cadence_and_alignment(scene):
    judgement = judge(scene.evidence())
    assert judgement.reason in ("TelemetryAgrees", "TooFewSamples")
    assert (judgement.evidence.gain or 1) == pytest.approx(1, abs=0.05)


def test_healthy_telemetry_passes_at_the_default_cadence():
    reasons = [judge(Scene(seed, hold=63).evidence()).reason for seed in range(300)]
    assert reasons.count("TelemetryAgrees") >= 297


@settings(max_examples=50)
@given(scenes(tenants=[True]), st.sampled_from([0, 0.1, 0.3]))
def test_other_tenants_and_failed_scrapes_raise_no_alarm(scene, drop):
    scene.drop = drop
    assert judge(scene.evidence()).verdict in ("Passed", "Inconclusive")


@settings(max_examples=50)
@given(scenes(lambda value: value / 4, tenants=[False]))
def test_the_motivating_defect_is_named_at_any_cadence(scene):
    judgement = judge(scene.evidence())
    assert judgement.reason == "ScaledToSmallestSlice"
    assert judgement.evidence.gain == pytest.approx(0.25, abs=0.015)


@given(scenes(), st.floats(0, 0.88) | st.floats(1.15, 3), st.sampled_from([0, 0.3]))
def test_a_wrong_gain_never_passes(scene, gain, drop):
    scene.distort, scene.drop = lambda value: gain * value, drop
    assert judge(scene.evidence()).verdict != "Passed"


SHAPES = {
    "stuck high": lambda value: 1,
    "on or off": lambda value: float(value > 0),
    "doubled and clipped": lambda value: min(2 * value, 1),
    "squared": lambda value: value**2,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_series_that_is_right_at_full_load_alone_does_not_pass(shape):
    judged = (judge(Scene(seed, distort=SHAPES[shape]).evidence()) for seed in range(25))
    assert "Passed" not in {judgement.verdict for judgement in judged}


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.3, 0.7, 1]), st.sampled_from([0.3, 0.5, 1]))
def test_the_next_tenant_cannot_pose_as_the_half_level(seed, half, next_tenant):
    scene = Scene(seed, half=half, next_tenant=next_tenant)
    assert judge(scene.evidence()).verdict != "Passed"


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 29))
def test_an_exporter_that_is_faster_than_the_chart_says_raises_no_alarm(seed, collect):
    scene = Scene(seed, collect=collect, told=(30, 15))
    assert judge(scene.evidence()).verdict in ("Passed", "Inconclusive")


@given(
    st.lists(
        st.tuples(st.floats(-50, 250), st.floats(-1e9, 1e9)), max_size=30, unique_by=lambda s: s[0]
    ),
    st.just(0) | st.floats(2 * TINY, 1),
    st.floats(0.001, 100),
)
def test_any_samples_and_any_load_give_a_verdict_that_can_be_stored(samples, busy, hold):
    series = {"signal": "engine", "metric": ENGINE, "samples": sorted(map(list, samples))}
    phases = [phase(1, 0, hold, busy=busy), phase(0.5, hold, 2 * hold, busy=busy / 2)]
    scene = Scene(collect=30, scrape=60, burner={"phases": phases})
    judgement = judge(scene.evidence({"series": [series]}))
    assert judgement.evidence.adding() == judgement.evidence
    assert judgement.findings[0].fix


@given(st.integers(0, 10**6), st.integers(31, 90))
def test_an_exporter_that_is_slower_than_the_chart_says_raises_no_alarm(seed, collect):
    scene = Scene(seed, collect=collect, told=(30, 15), hold=63)
    assert judge(scene.evidence()).verdict in ("Passed", "Inconclusive")
