import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.judge.device import ORIGIN, Gpu
from benchmarks.judge.play import CHART_DEFAULTS, judged
from benchmarks.judge.stack import Stack
from migprobe.api.spec import Query
from migprobe.dcgm import dialects, samples
from migprobe.measure import dashboards
from migprobe.measure.loop import Measurer
from migprobe.promql.rows import Row
from tests.unit.judge.test_worlds import DIALECTS, PLAIN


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


@pytest.mark.parametrize(
    ("metric", "highest", "scale"),
    [
        ("DCGM_FI_DEV_GPU_UTIL", 1, 100),
        ("DCGM_FI_DEV_GPU_UTIL_RATIO", 1, 1),
        ("DCGM_FI_DEV_GPU_UTIL_RATIO", 100, 100),
        ("DCGM_FI_PROF_SM_ACTIVE", 100, 1),
    ],
)
def test_units(metric, highest, scale):
    assert dialects.full_scale(metric, [0, highest]) == scale


@pytest.mark.parametrize(
    ("values", "beside", "scale"),
    [
        ([0, 1], [], None),
        ([1, 2], [], 100),
        ([1, 0.5], [], 1),
        ([1.004], [], 1),
        ([1, float("nan"), float("inf"), 2**31 - 16], [], None),
        ([1], ["dcgm_fi_dev_fb_used_bytes"], 1),
        ([1], ["DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO"], None),
        ([50], ["DCGM_FI_DEV_FB_USED_BYTES"], 100),
    ],
)
def test_the_unit_of_the_ratio_is_told_or_left_open(values, beside, scale):
    assert dialects.known_scale(dialects.GPU_UTIL_RATIO, values, beside) == scale


@pytest.mark.parametrize(
    ("labels", "workload"),
    [
        ({"pod": "nvidia-dcgm-exporter-x"}, None),
        ({"pod": "dcgm-check-1", "pod_name": "nvidia-dcgm-exporter-x"}, ("pod", "m/dcgm-check-1")),
        ({"pod": "agent", "job": "agent", "exported_pod": "dcgm-exporter-x"}, None),
        ({"pod": "gpu-metrics-x", "container": "dcgm-exporter"}, None),
        ({"pod": "dcgm-check-1", "namespace": "m"}, ("pod", "m/dcgm-check-1")),
        (
            {"pod": "e", "exported_pod": "", "pod_name": "p", "pod_namespace": "n"},
            ("pod_name", "n/p"),
        ),
    ],
)
def test_the_exporters_own_pod_is_no_workload(labels, workload):
    assert dialects.workload_of(labels, burner="m/dcgm-check-1") == workload


@given(st.text())
def test_a_placeholder_cannot_leave_its_string(value):
    filled = dashboards.expand('"$node"', {"node": value})[1:-1]
    assert not {'"', "'", "`", "\n", "{", "("} & set(filled)
    assert filled.encode("latin-1", "backslashreplace").decode("unicode_escape") == value


def test_a_group_reference_is_no_placeholder():
    assert dashboards.expand('"$1" "${gi}"', {"gi": "3"}) == '"$1" "3"'


def test_queries_can_be_turned_off():
    judgement, gpu, _ = judged(PLAIN)
    stack = Stack(gpu)
    stack.now = ORIGIN + 300
    measurer = Measurer(stack, CHART_DEFAULTS, queries_enabled=False)
    finding = measurer.look(judgement.evidence, [Query(name="a", expr="up")], stack.now).findings[0]
    assert (finding.reason, "queries.enabled: false" in finding.message) == ("QueryInvalid", True)


def test_the_largest_status_stays_within_16_kb():
    world = replace(
        PLAIN,
        **{
            "layout": (4, 1, 1, 1),
            "siblings": (None,) * 4,
            "collect": 5,
            "scrape": 1,
            "drop": 0.15,
        },
        **{"fields": ("engine", "sm", "pipe", "power"), "pod_label": "exported_pod"},
        faults=("ScaledToSmallestSlice", "DuplicateSeries", "PodLabelsWrong"),
    )
    judgement, gpu, _ = judged(world)
    stack = Stack(gpu)
    stack.now = ORIGIN + 300
    selector = '{__name__="DCGM_FI_PROF_SM_ACTIVE",UUID="$uuid"}[1s]'
    queries = [Query(name=f"{n}" * 40, expr=selector.ljust(500, "x")) for n in range(4)]
    status = (
        Measurer(stack, CHART_DEFAULTS).look(judgement.evidence, queries, stack.now).as_status()
    )
    assert len(status.findings) >= 8
    spec_and_conditions = 4 * 560 + 2 * (len(status.message) + 150)
    size = len(json.dumps(status.to_wire(), separators=(",", ":"))) + spec_and_conditions
    assert size < 16_384 - 1000  # for the metadata


@pytest.mark.parametrize("dialect", ["plain", "lower case", "exporter 4.9", "replicas", "whole"])
def test_a_second_store_gives_the_same_verdict(victoria, dialect):
    world = replace(PLAIN, **DIALECTS[dialect])
    expected, gpu, _ = judged(world)
    stack = Stack(Gpu(world, gpu.end - gpu.turn))
    stack.now = ORIGIN + 300
    # VictoriaMetrics refuses samples from the future.
    back = 10 * 365 * 86_400
    victoria.add(
        *(
            row(
                [(time - back, value) for time, value in each.values],
                **each.metric,
                cluster=dialect,
            )
            for each in stack.query('{__name__=~".+"}[1300s]', stack.now)
        )
    )
    victoria.client.matchers = {"cluster": dialect}
    wire = expected.evidence.to_wire()
    for phase in wire["burner"]["phases"]:
        phase.update(start=phase["start"] - back, end=phase["end"] - back)
    evidence = expected.evidence.adding(
        burner=wire["burner"],
        started_at=wire["startedAt"] - back,
        reported_at=wire["reportedAt"] - back,
    )
    metric = expected.evidence.fits[0].metric
    query = Query(name="panel", expr=f'{metric}{{cluster="{dialect}"}}')
    found = Measurer(victoria.client, CHART_DEFAULTS).look(evidence, [query], stack.now - back)
    assert [each.reason for each in found.findings] == [each.reason for each in expected.findings]
    assert found.evidence.gain == expected.evidence.gain
