"""The soak must be able to miss."""

import pytest

from benchmarks.soak.ledger import Ledger, Memory, misses
from benchmarks.soak.restarts import Part, restarts_by_minute
from migprobe.api.findings import Reason
from migprobe.api.resources import ProbeRun

MINUTES = 10
TRUTHS = {"good": Reason.TELEMETRY_AGREES, "bad": Reason.READS_LOW}


def run(node, number, reason):
    name = f"{node}-{number}"
    metadata = {"name": name, "uid": name, "resourceVersion": "1", "generation": 1}
    return ProbeRun(
        metadata=metadata | {"creationTimestamp": 0},
        spec={"node": node, "attempt": {"round": number, "number": number}},
        status={"verdict": reason and reason.verdict, "reason": reason},
    )


def missed(*more_runs, growth_mb=0):
    ledger = Ledger(TRUTHS, restarts=[(part, 1) for part in Part])
    ledger.memory = [Memory(at, 1, 80 + growth_mb * at / 600) for at in range(600)]
    ledger.see([run(node, n + 1, TRUTHS[node]) for node in TRUTHS for n in range(MINUTES)], 0)
    ledger.see([run(*each) for each in more_runs], 0)
    return list(misses(ledger.figures(MINUTES), MINUTES))


@pytest.mark.parametrize(
    ("odd_run", "expected"),
    [
        (("good", 11, Reason.TOO_FEW_SAMPLES), []),
        (("bad", 11, Reason.TELEMETRY_AGREES), ["false_passes is 1"]),
        (("good", 11, Reason.READS_LOW), ["false_alarms is 1"]),
        (("good", 10, Reason.READS_LOW), ["false_alarms is 1"]),
        (("bad", 11, Reason.PROFILING_STUCK), ["wrong_causes is 1"]),
        (("good", 11, None), ["stuck_runs is 1"]),
        (("good", 12, Reason.TELEMETRY_AGREES), ["unseen_runs is 1"]),
    ],
)
def test_one_odd_run(odd_run, expected):
    assert missed(odd_run) == expected


def test_too_few_verdicts_and_a_leak_miss():
    undecided = (("good", number, Reason.TOO_FEW_SAMPLES) for number in range(11, 21))
    assert missed(*undecided) == ["only 20 of 30 runs had the right verdict"]
    assert missed(growth_mb=10) == ["the operator grew by 6.5 MB"]


def test_the_operator_is_killed_in_the_first_third_only():
    parts = [{each.part for each in minute} for minute in restarts_by_minute(30, 1, 24)]
    assert set().union(*parts[:10]) == set(Part)
    assert set().union(*parts[10:]) == {Part.PROMETHEUS, Part.API_SERVER}
