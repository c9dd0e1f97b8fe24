import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.dcgm import samples
from migprobe.promql.rows import Row


def row(values, **labels):
    return Row(metric=labels, values=values)


def test_a_series_whose_pod_label_changes_stays_one():
    rows = row([(0, 0), (1, 0), (4, 0.1)]), row([(2, 1), (3, 0.5)], exported_pod="burner")
    assert samples.merged(rows) == [(0, 0), (1, 0), (2, 1), (3, 0.5), (4, 0.1)]


def test_of_two_replicas_one_is_read():
    rows = [row([(n + lag, lag) for n in range(9)], replica=str(lag)) for lag in (0, 0.4)]
    assert samples.merged(rows) == rows[0].values


@pytest.mark.parametrize("blank", ["NaN", "+Inf", "-Inf", "2147483634", "140737488355328.0"])
def test_blank_values_are_not_samples(blank):
    assert samples.merged([row([(100, blank), (101, "1")])]) == [(101, 1)]


def test_the_energy_of_a_gpu_that_has_been_on_for_weeks_is_a_sample():
    assert samples.merged([row([(100, 5e11)])]) == [(100, 5e11)]


@given(st.integers(1, 3000), st.integers(0, 3000))
def test_thinning_keeps_to_its_limit_and_favours_the_load(count, end):
    kept = samples.thinned(range(count), 0, end)
    assert len(kept) <= samples.MAX_SAMPLES
    assert sum(time <= end for time in kept) >= min(count, end + 1, 22)
