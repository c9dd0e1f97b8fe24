from dataclasses import replace

import pytest

from benchmarks.judge.play import judged
from migprobe.judge import judge
from tests.support.scenes import Scene
from tests.unit.judge.test_worlds import PLAIN

CARD = replace(PLAIN, layout=(1,) * 7, siblings=(None,) * 7, collect=5, scrape=1)
TOGETHER = replace(CARD, burners=tuple((index, 0) for index in range(1, 7)))


@pytest.mark.parametrize("place", range(7))
def test_each_burner_of_a_full_card_passes_in_the_usual_time(place):
    judgement, gpu, _ = judged(replace(TOGETHER, place=place))
    assert judgement.verdict == "Passed"
    assert gpu.end == judged(CARD)[1].end


@pytest.mark.parametrize("place", range(7))
@pytest.mark.parametrize("fault", ["WrongSlice", "MirroredOnSiblings"])
def test_an_exporter_that_mixes_up_its_slices_fails_under_each(place, fault):
    assert judged(replace(TOGETHER, place=place, faults=(fault,)))[0].reason == fault


def test_a_run_that_another_burner_was_in_step_with_cannot_pass():
    judgement = judge(Scene().evidence(inStep=True))
    assert (judgement.verdict, judgement.reason) == ("Inconclusive", "BurnersInStep")


@pytest.mark.parametrize(("shows", "verdict"), [(0.5, "Passed"), (0.6, "Inconclusive")])
def test_a_wide_tolerance_does_not_let_another_burners_level_pass(shows, verdict):
    others = {"onNode": 1, "elsewhere": 0, "levels": [0.6]}
    scene = Scene(collect=1, scrape=1, half=shows, tolerance=0.4)
    assert judge(scene.evidence(inStep=False, otherBurners=others)).verdict == verdict


@pytest.mark.parametrize("query", ["other node", "all nodes"])
def test_a_query_that_reads_another_node_fails(query):
    assert judged(replace(CARD, query=query, burners=((None, 0),)))[0].reason == "QueryDisagrees"


@pytest.mark.parametrize(
    ("scope", "on_node", "reason"),
    [
        ("cluster", 0, "BurnersInStep"),
        ("node", 0, "TelemetryAgrees"),
        ("node", 1, "BurnersInStep"),
        ("device", 1, "TelemetryAgrees"),
    ],
)
def test_a_query_passes_only_if_no_other_burner_was_in_its_reach(scope, on_node, reason):
    answer = {"name": "q", "expr": "x", "lines": [{"full": 1, "half": 0.5, "scope": scope}]}
    evidence = Scene().evidence(
        dashboard={"instants": [1, 2], "answers": [answer]},
        otherBurners={"onNode": on_node, "elsewhere": 1, "levels": []},
    )
    assert judge(evidence).reason == reason


def test_nor_does_it_pass_on_a_later_reading_which_may_be_of_the_next_burner():
    lines = [
        {"full": 0, "half": 0, "scope": "node"},
        {"delay": 30, "full": 1, "half": 0.5, "scope": "node"},
    ]
    dashboard = {"instants": [1, 2], "answers": [{"name": "q", "expr": "x", "lines": lines}]}
    assert judge(Scene().evidence(dashboard=dashboard)).reason == "BurnersInStep"
