import pytest

from migprobe.api.evidence import Cadence
from migprobe.dcgm.intervals import cadence_of
from migprobe.promql.rows import Row


def collect_seconds(steps):
    """Of a power series that is scraped each second, and keeps each value for its step."""
    values = [60 + number % 7 for number, step in enumerate(steps) for _ in range(step)]
    row = Row(metric={"__name__": "DCGM_FI_DEV_POWER_USAGE"}, values=list(enumerate(values)))
    return cadence_of([row], Cadence(collect_seconds=99, scrape_seconds=99)).collect_seconds


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([1] * 700 + [30] * 4, 30),
        ([30] * 28 + [1] * 60, 1),
        ([1] * 700 + [5, 20, 9, 1], 1),
        ([1] * 700 + [30, 30, 1], 1),
    ],
)
def test_the_interval_follows_a_change_of_the_exporter_and_not_a_value_that_lingers(
    steps, expected
):
    assert collect_seconds(steps) == expected


def stalled(times, scrape, metric="DCGM_FI_DEV_POWER_USAGE"):
    """Of a series that is collected at those times."""
    values = [(at, sum(each <= at for each in times)) for at in range(0, 900, scrape)]
    row = Row(metric={"__name__": metric}, values=values)
    return cadence_of([row], Cadence(collect_seconds=99, scrape_seconds=99)).stalled


@pytest.mark.parametrize(("collect", "scrape"), [(30, 15), (58, 14), (58, 5), (60, 1)])
def test_only_a_value_that_outlasts_the_interval_is_a_stall(collect, scrape):
    times = range(3, 900, collect)
    assert stalled(times, scrape) is False
    assert stalled([each + 0.6 * collect * (each > 400) for each in times], scrape) is True


def test_without_a_series_that_always_changes_a_stall_is_not_known():
    assert stalled(range(3, 900, 30), 15, "DCGM_FI_PROF_GR_ENGINE_ACTIVE") is None
