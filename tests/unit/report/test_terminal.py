import pytest
from rich.console import Console

from migprobe.api.status import ProbeStatus
from migprobe.report.terminal import verdict_view
from tests.support.report_cases import states


def status_of(state):
    return ProbeStatus.model_validate(states()[state]["status"])


def printed(status, verbose=False):
    with (console := Console(width=10_000)).capture() as captured:
        console.print(verdict_view(status, verbose))
    return captured.get()


def test_a_note_that_every_run_gives_needs_verbose():
    status = status_of("passed")
    result, note = status.findings
    assert note.reason == "GpuUtilAbsentOnMig"
    assert result.message in printed(status)
    assert [note.message in printed(status, verbose) for verbose in (False, True)] == [False, True]


@pytest.mark.parametrize("verbose", [False, True])
def test_a_wrong_query_is_shown_and_the_exporters_pass_gives_no_next_step(verbose):
    status = status_of("query-disagrees")
    wrong, agrees, *_ = status.findings
    text = printed(status, verbose)
    shown = (status.evidence.dashboard.answers[0].expr, wrong.fix, agrees.message, agrees.fix)
    assert [each in text for each in shown] == [True, True, True, False]


def test_a_failed_fleet_does_not_end_on_its_passes_and_gives_no_fix_twice():
    wrong, agrees, *_ = status_of("query-disagrees").findings
    text = printed(ProbeStatus(verdict="Failed", findings=[wrong, wrong, agrees]))
    assert (text.count(wrong.fix), agrees.message in text) == (1, False)
