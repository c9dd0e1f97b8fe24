import pytest

from migprobe.judge import judge
from tests.support.scenes import Scene, phase

SCALED = Scene(distort=lambda value: value / 4)
WRONG_POD = {"holders": [{"pod": "a/b", "label": "pod", "first": 0, "last": 200}]}


@pytest.mark.parametrize(
    ("evidence", "verdict", "reason"),
    [
        (SCALED.evidence(accept=["ScaledToSmallestSlice"]), "Passed", "ScaledToSmallestSlice"),
        (SCALED.evidence(accept=["ReadsLow"]), "Failed", "ScaledToSmallestSlice"),
        (
            SCALED.evidence(WRONG_POD, pod="m/p", accept=["ScaledToSmallestSlice"]),
            "Failed",
            "PodLabelsWrong",
        ),
        (
            Scene().evidence(WRONG_POD, pod="m/p", accept=["PodLabelsWrong"]),
            "Passed",
            "TelemetryAgrees",
        ),
        (
            Scene(distort=lambda _: 0).evidence(accept=["ProfilingStuck"]),
            "Inconclusive",
            "ProfilingStuck",
        ),
        (Scene(hold=20).evidence(accept=["TooFewSamples"]), "Inconclusive", "TooFewSamples"),
        (
            Scene(burner={"phases": [phase(1, 0, 60, wrong=1)]}).evidence(accept=["WrongResults"]),
            "Failed",
            "WrongResults",
        ),
    ],
)
def test_only_a_named_defect_of_the_telemetry_is_accepted(evidence, verdict, reason):
    judgement = judge(evidence)
    assert (judgement.verdict, judgement.reason) == (verdict, reason)


def test_an_accepted_defect_is_still_shown():
    finding = judge(SCALED.evidence(accept=["ScaledToSmallestSlice"])).findings[0]
    assert (finding.severity, finding.accepted) == ("warning", True)
    assert finding.facts.reading.reported == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("pods", "in_step", "is_a_mirror"),
    [
        ([], None, True),
        (["m/other-burner"], None, False),
        ([], True, False),
        (["team/tenant"], True, True),
        (["m/other-burner"], False, True),
    ],
)
def test_a_sibling_that_another_burner_may_load_alike_is_no_mirror(pods, in_step, is_a_mirror):
    sibling = {"name": "2", "sameGpu": True, "pods": pods, "samples": Scene().samples()}
    reason = judge(Scene().evidence({"siblings": [sibling]}, pod="m/p", inStep=in_step)).reason
    otherwise = "BurnersInStep" if in_step else "TelemetryAgrees"
    assert reason == ("MirroredOnSiblings" if is_a_mirror else otherwise)


@pytest.mark.parametrize(("gain", "verdict"), [(1, "Passed"), (0.25, "Passed"), (0.06, "Failed")])
def test_an_accepted_gain_does_not_hide_another_fields_fault(gain, verdict):
    series = [SCALED.series(), SCALED.series("tensor", "TENSOR", lambda value: gain * value)]
    evidence = SCALED.evidence({"series": series}, accept=["ScaledToSmallestSlice"])
    assert judge(evidence).verdict == verdict


def test_a_query_without_an_answer_leaves_the_other_findings():
    answer = {"name": "slow", "expr": "x", "unanswered": "HTTP 504"}
    findings = judge(SCALED.evidence(dashboard={"instants": [1, 2], "answers": [answer]})).findings
    assert [each.reason for each in findings[:2]] == [
        "ScaledToSmallestSlice",
        "PrometheusUnreachable",
    ]


def test_a_query_never_passes_on_full_load_alone():
    answer = {"name": "count", "expr": 'count(x{pod="p"})', "lines": [{"full": 1}]}
    dashboard = {"instants": [1, 2], "answers": [answer]}
    judged = (judge(Scene(seed).evidence(dashboard=dashboard, pod="m/p")) for seed in range(20))
    assert {each.reason for each in judged} == {"QueryDisagrees", "TooFewSamples"}
