import pytest

from migprobe.api.findings import PROBE_REASONS
from migprobe.api.status import IdleReason, Stage, StalledReason
from migprobe.report.facts import report_of
from migprobe.report.headline import meaning
from migprobe.report.layout import parts_of
from tests.support.report_cases import facts, healthy, states

SIGNS = {
    **{"passed": "+", "failed": "x", "inconclusive": "?", "skipped": "s", "accepted": "!"},
    **{"not reached": ".", "not used": "-"},
}


# Cluster, burner, device, exporter, Prometheus, dashboard.
@pytest.mark.parametrize(
    ("state", "chain"),
    [
        ("tensor", "+++++-"),
        ("PodLabelsMissing", "+++++-"),
        ("WrongResults", "++x..-"),
        ("neighbour", "++?..-"),
        ("ScaledToSmallestSlice", "+++x+-"),
        ("PodLabelsWrong", "+++x+-"),
        ("SeriesMissing", "+++x.-"),
        ("PrometheusUnreachable", "+++.?-"),
        ("TelemetryLate", "+++.?-"),
        ("accepted", "+++!+-"),
        ("accepted-unmeasured", "+++!.-"),
        ("query-agrees", "++++++"),
        ("query-disagrees", "+++++x"),
        ("query-unanswered", "++++?."),
        ("query-unjudged", "+++x.."),
        ("no-device", "s....-"),
        ("maintenance", "s....-"),
        ("refused", ".?...-"),
        ("cannot-start", "+?...-"),
        ("cut-short", "+?...-"),
        ("level-not-held", "+?...-"),
        ("measuring", ".....-"),
        ("stalled", ".....-"),
        ("exporter", "-+++--"),
        ("exporter-down", "-++?--"),
    ],
)
def test_only_a_layer_that_was_checked_passes(state, chain):
    assert "".join(SIGNS[link.state] for link in facts(state).chain) == chain


def test_the_cards_own_counters_say_nothing_of_the_exporter():
    report = facts("nvml")
    passed = [link.title for link in report.chain if link.state == "passed"]
    assert passed == ["Burner", "Device", "NVML"]
    assert report.headline.startswith("NVML ")


@pytest.mark.wording
@pytest.mark.parametrize(
    ("state", "word", "words"),
    [
        ("ScaledToSmallestSlice", "Failed", "smallest slice: 25% at 100% load."),
        ("ReadsHigh", "Failed", "at 50% load."),
        ("PodLabelsWrong", "Failed", "the wrong pod."),
        ("accepted", "Passed", "an accepted defect"),
        ("loading", "Under way", "The load is running."),
        ("stalled", "Stalled", "its schedule is invalid"),
        ("unseen", "No verdict", "no verdict yet"),
    ],
)
def test_the_headline_tells_the_state(state, word, words):
    assert (facts(state).state, words in facts(state).headline) == (word, True)


def test_whatever_can_decide_has_a_sentence():
    causes = [*PROBE_REASONS, *Stage, *IdleReason, *StalledReason, None]
    assert len(set(map(meaning, causes))) == len(causes)


def test_a_run_that_was_stored_without_facts_has_its_reading_in_the_headline():
    assert facts("tensor").findings[0].facts is None
    assert "100%" in facts("tensor").headline


def test_a_status_of_an_earlier_spec_is_marked():
    probe = states()["tensor"]
    edited = probe | {"metadata": probe["metadata"] | {"generation": 2}}
    assert [report_of([each]).outdated for each in (probe, edited)] == [False, True]


def test_a_sibling_that_is_split_into_compute_instances_is_drawn_at_its_slices_size():
    evidence = healthy({"layout": [{"id": "9", "profile": "1c.3g.40gb"}]})
    assert [part.size for part in parts_of(evidence) if part.role == "sibling"] == [3]
