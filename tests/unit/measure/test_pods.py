"""Whose pod a series names, from raw rows to the finding."""

from dataclasses import replace

import pytest

from benchmarks.judge.play import judged
from benchmarks.judge.stack import Stack
from migprobe.judge import judge
from migprobe.promql.rows import Row
from tests.unit.judge.test_worlds import PLAIN

OWN_NAME = {"pod": "gpu-metrics-x7k2p", "namespace": "monitoring"}


def faults(judgement):
    return [each.reason for each in judgement.findings if each.severity != "note"]


@pytest.fixture
def judgement(monkeypatch):
    def run(copies, *injected, up=None):
        """`copies` makes the stored series' labels of the exporter's. `up` is the target's."""

        class Relabelled(Stack):
            def query(self, promql, time):
                if '__name__="up"' in promql:
                    return [Row(metric=up, values=[(time, 1)])] if up else []
                rows = super().query(promql, time)
                return [
                    Row(metric=e, values=row.values) for row in rows for e in copies(row.metric)
                ]

        monkeypatch.setattr("benchmarks.judge.play.Stack", Relabelled)
        return judged(replace(PLAIN, faults=injected))[0]

    return run


@pytest.mark.parametrize(
    "tenant",
    [
        {"pod": "model-exporter-0"},
        {"pod": "dcgm-check-1"},
        {"pod": "trainer-0", "container": "exporter"},
        *({"pod": "trainer-0", name: "trainer"} for name in ("app", "job", "service")),
    ],
    ids=str,
)
def test_a_tenant_does_not_pass_for_the_exporter(judgement, tenant):
    found = judgement(lambda e: [e | tenant if "pod" in e else e], "PodLabelsWrong", up=OWN_NAME)
    assert faults(found) == ["PodLabelsWrong"]
    assert f"team-a/{tenant['pod']}" in [each.pod for each in found.evidence.telemetry.holders]


def test_an_exporter_of_any_name_is_known_by_its_scrape_target(judgement):
    found = judgement(lambda labels: [labels | OWN_NAME], "PodLabelsMissing", up=OWN_NAME)
    assert faults(found) == ["PodLabelsMissing"]


def test_in_a_store_without_up_it_is_known_by_the_container_of_nvidias_chart(judgement):
    own = OWN_NAME | {"container": "exporter"}
    assert faults(judgement(lambda labels: [labels | own], "PodLabelsMissing")) == [
        "PodLabelsMissing"
    ]


def for_each_pod(labels):
    tenant = {"pod": "notebook-0", "namespace": "team-a", "container": "lab", "app": "jupyter"}
    return [labels | {"vgpu": "0"}, labels | tenant | {"vgpu": "1"}]


@pytest.mark.parametrize(
    ("injected", "copies", "labels"),
    [((), 2, ["vgpu"]), (("DuplicateSeries",), 4, ["prometheus_replica"])],
)
def test_a_series_for_each_pod_is_told_from_a_double_scrape(judgement, injected, copies, labels):
    found = judgement(for_each_pod, *injected)
    telemetry = found.evidence.telemetry
    assert "DuplicateSeries" in faults(found)
    assert (telemetry.copies, telemetry.copies_differ_in) == (copies, labels)


@pytest.mark.wording
@pytest.mark.parametrize(("injected", "is_scrape"), [((), False), (("DuplicateSeries",), True)])
def test_only_a_double_scrape_is_blamed_on_the_scrape(judgement, injected, is_scrape):
    found = judgement(for_each_pod, *injected).findings
    (fix,) = (each.fix for each in found if each.reason == "DuplicateSeries")
    assert ("Scrape each exporter once" in fix) is is_scrape
    assert is_scrape or "max by (UUID, GPU_I_ID)" in fix


@pytest.mark.wording
@pytest.mark.parametrize(("prefix", "is_dra"), [("nvidia.com/", False), ("DRA:", True)])
def test_the_fix_for_missing_pod_labels_fits_how_the_device_was_asked_for(prefix, is_dra):
    evidence = judged(replace(PLAIN, faults=("PodLabelsMissing",)))[0].evidence
    found = judge(evidence.adding(resource=f"{prefix}mig-4g.40gb")).findings
    (fix,) = (each.fix for each in found if each.reason == "PodLabelsMissing")
    assert "DCGM_EXPORTER_KUBERNETES=true" in fix
    assert ("KUBERNETES_ENABLE_DRA=true" in fix) == is_dra
    assert ("NVIDIA_RESOURCE_NAMES" in fix) != is_dra
