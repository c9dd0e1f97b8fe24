"""The watch, on histories in the real Prometheus."""

import math
import time
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from benchmarks.cli.store import Backfilled
from migprobe.api.evidence import Cadence
from migprobe.audit import diagnosis, fleet, readings, watch
from migprobe.audit.watch import Watch
from migprobe.dcgm.fields import SM_CLOCK, TEMPERATURE
from migprobe.prometheus import answers
from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.answers import Rejected, Unreachable
from migprobe.prometheus.client import Prometheus
from migprobe.trust.observation import Symptom
from migsandbox.processes import Processes
from tests.support.history import ENGINE, POWER, UTIL
from tests.support.managed import Azure, Google, running_managed
from tests.support.timelines import (
    BLANK,
    IMAGE,
    MEMORY,
    MIXED,
    ONSET_S,
    SPAN_S,
    TENSOR,
    WHOLE,
    Gpu,
    Node,
    between,
    bursts,
    drop,
    freeze,
    kube_state,
    of_fields,
    series,
    steady,
    zero,
)

CADENCE = Cadence(collect_seconds=30, scrape_seconds=15)
FREE, IDLE, FULL = steady(None), steady(0), steady(1)
BUSY = (steady(0.8), steady(0.7), bursts(50, 70))
LIGHT = (IDLE, IDLE, steady(0.3))
LEAVES = between(0, ONSET_S + 60, 1, None)
PROFILING = (ENGINE, TENSOR)
EVEN = {"2": "3g.40gb", "3": "3g.40gb"}
STUCK, MISSING = "ProfilingStuck", "SeriesMissing"


def whole(load, **options):
    return Gpu((load,), WHOLE, **options)


def scaled(factor):
    return of_fields(lambda value, last: value * factor, ENGINE)


def blank(*fields):
    return of_fields(lambda value, last: BLANK, *fields)


def hollow(values, last):
    return values | {TENSOR: 0, POWER: values[POWER] - 280}


def hollow_and_allocating(values, last):
    return hollow(values, last) | {MEMORY: 4000 + 2 * (values[POWER] > 361)}


def hollow_and_frozen(values, last):
    return values | {TENSOR: 0, ENGINE: float(values[ENGINE] == 1)}


def at_one(values, last):
    return values | {TENSOR: 0, ENGINE: 1}


def handed_over(t):
    return 1 if t < ONSET_S else None if t < ONSET_S + 45 else 0.8


def even_power(t, watts):
    return 200 + t % 7 / 10


def cooling(t, watts):
    return watts + 300 * math.exp((ONSET_S - t) / 45) if t >= ONSET_S else watts


HEALTHY = {
    "busy": Gpu(BUSY),
    "free": Gpu((FREE,) * 3),
    "saturated": Gpu((FULL,) * 3),
    "one idle slice": Gpu((IDLE, FULL, FREE)),
    "idle with a context": whole(IDLE, idle_watts=100),
    "idle without one": Gpu((IDLE,) * 3, fault=zero(MEMORY), during=(0, math.inf)),
    "hollow": whole(FULL, fault=hollow, during=(0, math.inf)),
    "hollow, allocating": whole(FULL, fault=hollow_and_allocating, during=(0, math.inf)),
    "hollow beside free": Gpu((FULL, FREE), EVEN, zero(TENSOR), (0, math.inf)),
    "short bursts": whole(bursts(1, 209, 1)),
    "long pauses": Gpu((bursts(200, 600), FREE), EVEN),
    "late activity": Gpu((bursts(400, 500), FREE), EVEN, late=60),
    "early activity": Gpu((bursts(400, 500), FREE), EVEN, late=-30),
    "cools down": whole(between(0, ONSET_S, 1, None), watts=cooling),
    "late activity, whole": whole(bursts(400, 500), late=60),
    "early activity, whole": whole(bursts(400, 500), late=-30),
    "a burner": Gpu((between(ONSET_S, ONSET_S + 120, 1, None), FREE), EVEN, late=60),
    "a late label": whole(
        between(ONSET_S, SPAN_S, 1, None), pod=lambda t, p: p * (t > ONSET_S + 90)
    ),
    "an early end of the label": whole(LEAVES, late=60),
    "pods in turn": whole(FULL, pod=lambda t, pod: f"{pod}-{t // 100}"),
    "blanks": Gpu(BUSY, fault=blank(*PROFILING), during=(ONSET_S, ONSET_S + 90)),
    "a profiler, then idle": Gpu(
        (between(ONSET_S, ONSET_S + 170, 1, None),) * 2,
        EVEN,
        fault=drop(*PROFILING),
        during=(ONSET_S, ONSET_S + 240),
    ),
    "no profiling": whole(
        steady(0.4), fault=drop(*PROFILING), during=(0, math.inf), labels={"modelName": "Tesla P4"}
    ),
    "one that overshoots": whole(FULL, fault=scaled(1.004)),
}

# A GPU, its reason, whether that becomes certain, and the slices that get it.
FAULTS = {
    "zero": (Gpu(BUSY, fault=zero(*PROFILING)), STUCK, True, "1 5 6"),
    "zero in bursts": (Gpu((bursts(40, 80),) * 2, EVEN, zero(ENGINE)), STUCK, True, "2 3"),
    "zero, whole": (whole(steady(0.6), fault=zero(ENGINE)), STUCK, True, ""),
    "zero, light": (Gpu(LIGHT, fault=zero(ENGINE)), STUCK, False, "1 5 6"),
    "zero, light, whole": (whole(steady(0.15), fault=zero(ENGINE)), STUCK, False, ""),
    "zero with GPU_UTIL": (whole(FULL, fault=zero(ENGINE, UTIL)), STUCK, False, ""),
    "frozen": (Gpu(BUSY, fault=freeze(ENGINE), only="5"), STUCK, False, "5"),
    "frozen card": (Gpu((FULL, steady(0.7), IDLE), fault=freeze(ENGINE)), STUCK, False, "1 5 6"),
    "frozen with power": (whole(steady(0.6), fault=freeze(ENGINE, POWER, UTIL)), STUCK, True, ""),
    "frozen at 1, pipes too": (whole(FULL, fault=freeze(*PROFILING)), STUCK, False, ""),
    "frozen at 1, idle": (whole(between(0, ONSET_S, 1), fault=freeze(ENGINE)), STUCK, True, ""),
    "frozen at 1, free": (Gpu((LEAVES, BUSY[0]), EVEN, freeze(ENGINE), only="2"), STUCK, True, "2"),
    "all readings 0": (
        whole(FREE, fault=lambda values, last: dict.fromkeys([*values, SM_CLOCK, TEMPERATURE], 0)),
        "AllReadingsZero",
        True,
        "",
    ),
    "percent": (whole(steady(0.5), fault=scaled(100)), "ValueOutOfRange", True, ""),
    "negative": (whole(steady(0.5), fault=scaled(-1)), "ValueOutOfRange", True, ""),
    "capped": (
        Gpu((FULL, FREE, FULL), fault=scaled(0.25), only="1", during=(0, math.inf)),
        "ScaledToSmallestSlice",
        False,
        "1 5",
    ),
    "no profiling": (Gpu(BUSY, fault=drop(ENGINE)), "ProfilingMetricsMissing", True, "1 5 6"),
    "blank": (Gpu(BUSY, fault=blank(ENGINE), only="5"), "ProfilingMetricsMissing", True, "5"),
    "no profiling, whole": (whole(FULL, fault=drop(ENGINE)), "ProfilingMetricsMissing", False, ""),
    "card gone": (Gpu(BUSY, lives=(0, ONSET_S)), MISSING, True, "1 5 6"),
    "slice gone": (Gpu(BUSY, fault=drop(*PROFILING, POWER, MEMORY), only="6"), MISSING, True, "6"),
    "no pod": (Gpu(BUSY, pod=lambda t, p: p * (t < ONSET_S), only="6"), "ActiveAtRest", False, "6"),
    "ghost": (
        whole(FREE, fault=lambda values, last: values | {ENGINE: values[POWER] / 200}),
        "ActiveAtRest",
        True,
        "",
    ),
}


def after(value, before=1):
    return lambda t: value if t >= ONSET_S else before


def gap(seconds, value):
    return lambda t: value if ONSET_S <= t < ONSET_S + seconds else 1


def pair(**options):
    return [Node([Gpu(BUSY)], **options), Node([Gpu(BUSY)])]


def renamed(name):
    return name.replace("GR_ENGINE_ACTIVE", "GR_ENGINE_UTIL_RATIO").replace("Hostname", "hostname")


def dialect(**options):
    return [Node([Gpu(BUSY), FAULTS["zero"][0]], **options)]


LEFT = Gpu((between(0, 900, 0.1, None), FREE), EVEN, zero(*PROFILING), (0, math.inf))
ON_ONE_NODE = [each[0] for each in FAULTS.values()]
CLUSTERS = {
    "healthy": [
        Node(list(HEALTHY.values())),
        Node([Gpu(BUSY), whole(FULL)], up=gap(120, 0)),
        Node([Gpu(BUSY)], up=lambda t: int(t % 60 > 0)),
    ],
    "faults": [Node(ON_ONE_NODE), Node([Gpu(BUSY)])],
    "idle": [Node([Gpu((IDLE,) * 3, idle_watts=90)])],
    "stuck-with-gaps": [
        Node([replace(FAULTS["zero"][0], during=(300, SPAN_S))], up=gap(200, 0)),
        Node([Gpu(BUSY)]),
    ],
    "stuck-under-a-burst": [
        Node([whole(between(ONSET_S + 30, ONSET_S + 50, 0.2), fault=zero(ENGINE))])
    ],
    "frozen-while-hollow": [
        Node([Gpu((FULL, between(2000, 2040, 0.3)), EVEN, hollow_and_frozen, (0, math.inf))]),
    ],
    "frozen-through-a-handover": [
        Node(
            [
                Gpu((handed_over, BUSY[0]), EVEN, at_one, (0, math.inf), only="2"),
                whole(handed_over, fault=at_one, during=(0, math.inf)),
            ]
        )
    ],
    "stuck-and-left": [Node([LEFT]), Node([Gpu(BUSY)])],
    "left-and-misnamed": [
        Node([replace(LEFT, pod=lambda t, pod: "a" if 1000 < t < 1600 else pod)]),
        Node([whole(FULL, pod=lambda t, pod: "a")]),
    ],
    "drained-and-restarted": [
        Node([replace(LEFT, loads=(between(0, 900, 1, None),) * 2)], up=gap(30, 0)),
        Node([Gpu(BUSY)]),
    ],
    "many-targets": [
        Node(
            [whole(FULL, lives=(ONSET_S - 400, ONSET_S))],
            target={"instance": f"10.244.{n}.200:9400"},
        )
        for n in range(100, 190)
    ],
    "left-and-restarted": [Node([LEFT], up=gap(30, 0)), Node([Gpu(BUSY)])],
    "frozen-and-nearly-right": [
        Node([whole(after(0.8, before=0), fault=at_one, during=(0, math.inf), watts=even_power)])
    ],
    "cured-while-saturated": [Node([whole(FULL, fault=freeze(*PROFILING), during=(300, ONSET_S))])],
    "idle-beside-hollow": [Node([Gpu((FULL, IDLE), EVEN, zero(TENSOR), (0, math.inf))])],
    "percent-beside-idle": [Node([Gpu((steady(0.5), IDLE), EVEN, scaled(100))])],
    "blank-beside-idle": [Node([Gpu((FULL, IDLE, IDLE), fault=blank(ENGINE), only="1")])],
    "between-pods": [
        Node(
            [
                Gpu(
                    (between(ONSET_S, ONSET_S + 60, None, 0.1), FREE),
                    EVEN,
                    zero(ENGINE),
                    (0, SPAN_S),
                )
            ]
        ),
        Node([Gpu(BUSY)]),
    ],
    "util-only": [
        Node([whole(FULL, fault=drop(*PROFILING)), whole(FULL, fault=blank(*PROFILING))])
    ],
    "share-of-sms": [
        Node([Gpu((FULL,), {"1": "4g.40gb"}, scaled(64 / 132), labels={"modelName": "H100"})])
    ],
    "only-up": [Node([Gpu(BUSY, lives=(0, ONSET_S))])] * 2 + [Node([Gpu(BUSY)])],
    "cured": [Node([replace(FAULTS["zero"][0], during=(300, ONSET_S))])],
    "down": pair(up=after(0)),
    "back": pair(up=gap(600, 0)),
    "all-down": [Node([Gpu(BUSY)], up=after(0))],
    "not-scraped": pair(up=after(None)),
    "lists-none": [Node([Gpu(BUSY, lives=(0, ONSET_S))]), Node([Gpu(BUSY)])],
    "unnamed": [
        Node([Gpu((FULL, IDLE, bursts(60, 900)), pod=lambda t, p: p * (t < ONSET_S))]),
        Node([Gpu(BUSY)]),
    ],
    "two-nodes": [Node([whole(FULL, pod=lambda t, pod: "a")])] * 2,
    "two-nodes-with-a-gap": [
        Node([whole(FULL, pod=lambda t, pod: "a")], up=gap(900, None)),
        Node([whole(FULL, pod=lambda t, pod: "a")]),
    ],
    "two-nodes-and-a-cap": [
        Node([Gpu((FULL, FREE, FREE), MIXED, scaled(0.25), (0, math.inf), "1", lambda t, p: "a")]),
        Node([whole(FULL, pod=lambda t, pod: "a" if t < ONSET_S else "b")]),
    ],
    "ended-pod": [
        Node([whole(FULL, pod=lambda t, pod, n=n: n) for n in ("runs", "gone", "done")]),
        Node([whole(FULL)]),
    ],
    "no-kubernetes": [Node([Gpu(BUSY, pod=lambda t, pod: "")], target={"pod": ""})],
    "lower": dialect(spells=str.lower),
    "renamed": dialect(spells=renamed),
    "repartitioned": [
        Node([Gpu(BUSY, lives=(0, ONSET_S)), Gpu(BUSY[:2], EVEN, lives=(ONSET_S, SPAN_S), index=0)])
    ],
    "slice-removed": [Node([FAULTS["slice gone"][0]], up=gap(60, 0))],
    "replaced": [
        Node(
            [Gpu(BUSY, lives=(0, ONSET_S)), Gpu(BUSY, lives=(ONSET_S, SPAN_S), labels={"gpu": "0"})]
        )
    ],
    "outage": [Node([Gpu(BUSY)], up=gap(900 + late, None)) for late in (0, 0, 30)],
    "partial": [Node([Gpu(BUSY)], up=after(None))] * 2 + [Node([Gpu(BUSY)])],
    "failed-scrapes": [
        Node([Gpu(BUSY)], up=gap(45, 0), takes=steady(10)),
        Node([Gpu(BUSY)], up=gap(15, 0), takes=steady(0.002)),
        Node([Gpu(BUSY)], up=gap(75, 0), takes=after(10, before=0.002)),
        Node([Gpu(BUSY)], up=gap(75, 0), takes=between(ONSET_S, ONSET_S + 15, 0.002, 10)),
        Node([Gpu(BUSY)], up=gap(150, 0), takes=steady(10)),
    ],
    "versions": [
        Node([Gpu(BUSY)], labels={"Hostname": "metrics-0"}),
        Node([Gpu(BUSY)], target={"pod": ""}),
        Node([Gpu(BUSY)], up=gap(30, 0), target={"node": "worker-2"}),
    ],
}


def kube_state_metrics(start):
    def of(cluster, metric, pod, value=1, lives=(0, SPAN_S), **labels):
        return kube_state(cluster, start, f"kube_pod_{metric}", labels | {"pod": pod}, value, lives)

    exporter = {"container": "main", "namespace": "gpu-operator"}
    digest = {"image": "mirror/dcgm-exporter:latest", "image_id": f"mirror/x@sha256:{'ab' * 32}"}
    return [
        of("versions", "info", "metrics-0", node="worker-0"),
        of("versions", "container_info", "metrics-0", image=IMAGE, **exporter),
        of("versions", "container_info", "metrics-0", image="proxy:1.2", container="proxy"),
        of("versions", "container_state_started", "metrics-0", start - 5000, **exporter),
        *(of("versions", "info", pod, node="node-1") for pod in ("old", "new")),
        of("versions", "container_info", "old", lives=(0, ONSET_S), image=IMAGE, **exporter),
        of("versions", "container_info", "new", lives=(ONSET_S + 30, SPAN_S), **digest, **exporter),
        *(
            of("ended-pod", "info", pod, namespace="team", node="node-0")
            for pod in ("runs", "done")
        ),
        of("ended-pod", "status_phase", "done", namespace="team", phase="Succeeded"),
        of("ended-pod", "status_phase", "runs", 0, namespace="team", phase="Succeeded"),
    ]


@pytest.fixture(scope="module")
def prometheus(programs):
    start = (int(time.time()) - SPAN_S) // 30 * 30
    with closing(Processes()) as processes:
        store = Backfilled(processes, programs)
        for cluster, nodes in CLUSTERS.items():
            store.write(series(cluster, nodes, start))
        for job in ("a", "b"):
            store.write(series("twice", dialect(target={"job": job}), start))
        store.write(kube_state_metrics(start))

        def client(cluster):
            return Prometheus(PrometheusSettings(url=store.url, matchers={"cluster": cluster}))

        yield SimpleNamespace(start=start, client=client)


@pytest.fixture(scope="module")
def passes(prometheus):
    """One watch's observations at these seconds of the history."""

    def run(cluster, *times):
        one = Watch(prometheus.client(cluster), CADENCE)
        return [one.observe(prometheus.start + t + 1) for t in times]

    return run


def symptoms(observation, uuid=None):
    return {
        (each.key.instance, each.symptom.reason, each.symptom.is_certain)
        for each in observation.devices
        if each.symptom and uuid in (None, each.key.uuid)
    }


def uuids(cluster, count):
    """Those of the first node's GPUs, in their order."""
    nodes = [Node([Gpu(BUSY)] * count, up=lambda t: 1 if t == 0 else None)]
    return list(dict.fromkeys(each["UUID"].lower() for each, _ in series(cluster, nodes, 0)[1:]))


def test_no_healthy_look_alike_is_ever_doubted(passes):
    names = dict(zip(uuids("healthy", len(HEALTHY)), HEALTHY, strict=True))
    seen = passes("healthy", *range(ONSET_S - 60, ONSET_S + 1000, 45))
    doubted = {
        (round(each.at - seen[0].at), names.get(device.key.uuid), device.symptom)
        for each in seen
        for device in each.devices
        if device.symptom
        # Its series did have a gap under load.
        and (device.symptom.is_certain or names.get(device.key.uuid) != "a profiler, then idle")
    }
    assert doubted == set()
    assert len({len(each.devices) for each in seen}) == 1


@pytest.fixture(scope="module")
def with_faults(passes):
    return passes("faults", ONSET_S - 60, *range(ONSET_S + 480, SPAN_S, 135))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_flagged_within_eight_minutes_and_stays_so(with_faults, name):
    gpu, reason, is_certain, instances = FAULTS[name]
    uuid = uuids("faults", len(FAULTS))[list(FAULTS).index(name)]
    before, *later = (symptoms(each, uuid) for each in with_faults)
    assert not before or gpu.during[0] == 0
    expected = {(instance, reason, is_certain) for instance in instances.split(" ")}
    assert [{each[0] for each in found} for found in later] == [{e[0] for e in expected}] * len(
        later
    )
    assert later[3:] == [expected] * len(later[3:])


def test_a_new_watch_finds_what_the_old_one_knew(prometheus, with_faults):
    last = with_faults[-1]
    anew = Watch(prometheus.client("faults"), CADENCE).observe(last.at)
    assert set(anew.devices) == set(last.devices)


def test_the_audit_finds_the_watchs_faults(prometheus):
    history = fleet.Fleet(prometheus.client("faults"), prometheus.start + SPAN_S, 3000)
    found = diagnosis.of_fleet(history, lambda *_: None).findings
    reasons = {each.reason for each in found if each.severity != "note"}
    # One slice at its cap among so many steady loads may be chance.
    assert reasons - {"AllocatedButIdle"} == {e[1] for n, e in FAULTS.items() if n != "capped"}


@pytest.mark.parametrize(
    ("cluster", "reason", "is_certain", "of_the_exporter"),
    [
        ("down", "ExporterDown", True, True),
        ("all-down", "ExporterDown", True, True),
        ("not-scraped", MISSING, False, True),
        ("lists-none", MISSING, True, True),
        ("unnamed", "PodLabelsMissing", False, False),
    ],
)
def test_a_nodes_fault_is_on_all_its_devices(
    prometheus, passes, cluster, reason, is_certain, of_the_exporter
):
    before, *later = passes(cluster, ONSET_S - 60, ONSET_S + 480, SPAN_S)
    assert not symptoms(before)
    for each in later:
        assert symptoms(each) == {(instance, reason, is_certain) for instance in "156"}
        assert {device.node for device in each.devices if device.symptom} == {"node-0"}
        assert bool(each.exporters["node-0"].symptom) is of_the_exporter
    if cluster != "all-down":
        history = fleet.Fleet(prometheus.client(cluster), prometheus.start + SPAN_S, 3000)
        assert diagnosis.of_fleet(history, lambda *_: None).findings[0].reason == reason


def test_a_new_watch_finds_that_every_exporter_is_down(passes):
    assert {each[1:] for each in symptoms(*passes("all-down", SPAN_S))} == {("ExporterDown", True)}


def test_an_exporter_that_is_back_is_in_doubt_until_it_can_be_checked(passes):
    seen = passes("back", ONSET_S - 60, ONSET_S + 500, ONSET_S + 660, ONSET_S + 840)
    assert [{each[2] for each in symptoms(one)} for one in seen] == [set(), {True}, {False}, set()]


def test_a_card_of_idle_tenants_is_in_doubt_and_never_wrong(passes):
    assert symptoms(*passes("idle", SPAN_S)) == {(instance, STUCK, False) for instance in "156"}


def test_a_gap_in_its_series_does_not_clear_a_symptom(passes):
    seen = passes("stuck-with-gaps", *range(ONSET_S - 60, ONSET_S + 500, 60))
    assert all(symptoms(each) == {(instance, STUCK, True) for instance in "156"} for each in seen)


def test_a_pause_in_the_evidence_does_not_clear_a_symptom(passes):
    seen = passes("between-pods", *range(ONSET_S - 30, ONSET_S + 200, 60))
    assert all(symptoms(each) == {("2", STUCK, False), ("3", STUCK, False)} for each in seen)


def test_one_burst_that_no_activity_followed_keeps_a_gpu_in_doubt(passes):
    assert symptoms(*passes("stuck-under-a-burst", SPAN_S)) == {("", STUCK, False)}


def test_power_that_swung_while_no_field_moved_keeps_a_gpu_in_doubt(passes):
    expected = {("2", STUCK, False), ("3", STUCK, False)}
    assert symptoms(*passes("frozen-while-hollow", SPAN_S)) == expected


@pytest.mark.parametrize("later", [240, 900, 2000])
def test_a_new_tenant_that_no_field_followed_puts_its_device_in_doubt(passes, later):
    (seen,) = passes("frozen-through-a-handover", ONSET_S + later)
    assert symptoms(seen) == {("2", STUCK, False), ("", STUCK, False)}


def test_a_stuck_gpu_stays_in_doubt_after_its_tenant_has_left(passes):
    seen = passes("stuck-and-left", *range(840, 1800, 60))
    assert all(symptoms(each) == {("2", STUCK, False), ("3", STUCK, False)} for each in seen)


def test_another_symptom_that_passes_does_not_end_that_doubt(passes):
    seen = passes("left-and-misnamed", *range(840, 2400, 60))
    (uuid,) = uuids("left-and-misnamed", 1)
    reasons = [{each[1] for each in symptoms(one, uuid)} for one in seen]
    assert [each for each, _ in groupby(reasons)][-2:] == [{"PodLabelsWrong"}, {STUCK}]


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(watch, "LONGEST_STEPS", watch.WINDOW_STEPS)


@pytest.mark.parametrize(
    ("cluster", "clears_at"),
    [("stuck-and-left", 1700), ("left-and-restarted", 1400), ("drained-and-restarted", 1900)],
)
def test_time_or_a_restart_ends_a_doubt_without_evidence(passes, short_memory, cluster, clears_at):
    before, *_, later = passes(cluster, *range(840, clears_at, 60))
    assert symptoms(before)
    assert not symptoms(later)


def test_a_wrong_number_that_has_not_moved_does_not_go_back_to_right(passes, short_memory):
    seen = passes("frozen-and-nearly-right", *range(ONSET_S - 60, SPAN_S, 120))
    assert all(map(symptoms, seen))
    assert [symptoms(seen[at]) for at in (0, -1)] == [{("", STUCK, True)}, {("", STUCK, False)}]


def test_a_saturated_gpu_clears_once_its_other_fields_move(passes):
    stuck, *_, cured = passes("cured-while-saturated", *range(ONSET_S - 30, ONSET_S + 420, 60))
    assert symptoms(stuck)
    assert not symptoms(cured)


def test_a_sibling_that_does_not_move_vouches_for_no_slice_at_zero(passes):
    assert symptoms(*passes("idle-beside-hollow", SPAN_S)) == {("3", STUCK, False)}


def test_a_slice_that_is_out_of_range_puts_its_siblings_in_doubt(passes):
    expected = {("2", "ValueOutOfRange", True), ("3", "ValueOutOfRange", False)}
    assert symptoms(*passes("percent-beside-idle", SPAN_S)) == expected


def test_gpu_util_does_not_make_up_for_profiling_that_a_whole_fleet_has_lost(passes):
    (seen,) = passes("util-only", SPAN_S)
    assert [each.symptom for each in seen.devices] == [
        Symptom("ProfilingMetricsMissing", False)
    ] * 2


def test_a_saturated_slice_that_reads_its_share_of_sms_is_not_frozen(passes):
    assert not symptoms(*passes("share-of-sms", SPAN_S))


def test_a_slice_without_values_may_be_what_draws_the_power(passes):
    assert symptoms(*passes("blank-beside-idle", SPAN_S)) == {
        ("1", "ProfilingMetricsMissing", True)
    }


def test_a_symptom_clears_once_the_series_move(passes):
    stuck, cured = passes("cured", ONSET_S - 30, ONSET_S + 30)
    assert symptoms(stuck)
    assert not symptoms(cured)


@pytest.mark.parametrize(
    ("cluster", "pods"), [("two-nodes", ["team/a"] * 2), ("ended-pod", ["team/done", "team/gone"])]
)
def test_a_pod_that_cannot_be_there_is_doubted(passes, cluster, pods):
    (seen,) = passes(cluster, SPAN_S)
    assert symptoms(seen) == {("", "PodLabelsWrong", False)}
    assert sorted(each.pod for each in seen.devices if each.symptom) == pods


def test_a_gap_in_its_series_does_not_excuse_a_wrong_pod(passes):
    (seen,) = passes("two-nodes-with-a-gap", ONSET_S + 900 + 240)
    assert [each.symptom for each in seen.devices] == [Symptom("PodLabelsWrong", False)] * 2


def test_a_suspected_scaling_waits_until_another_symptom_has_cleared(passes):
    seen = passes("two-nodes-and-a-cap", *range(ONSET_S - 30, ONSET_S + 300, 60))
    reasons = [e.symptom.reason for each in seen for e in each.devices if e.key.instance == "1"]
    assert reasons == ["PodLabelsWrong"] * 5 + ["ScaledToSmallestSlice"]


def test_a_host_outside_kubernetes_needs_no_pods(passes):
    (seen,) = passes("no-kubernetes", SPAN_S)
    assert {(each.pod, each.symptom) for each in seen.devices} == {(None, None)}


def assert_one_of_two_is_stuck(seen):
    assert symptoms(seen) == {(instance, STUCK, True) for instance in "156"}
    assert [each.layout for each in seen.devices] == ["4g+2g+1g"] * 6
    assert all(each.pod.startswith("team/job-") for each in seen.devices)
    assert sorted(round(each.peak, 1) for each in seen.devices) == [0, 0, 0, 0.7, 0.8, 0.9]
    assert seen.exporters["node-0"].driver == "580.65.06"
    assert POWER in map(str.upper, seen.exporters["node-0"].fields)


@pytest.mark.parametrize("cluster", ["lower", "renamed", "twice"])
def test_every_dialect_reads_alike(passes, cluster):
    assert_one_of_two_is_stuck(*passes(cluster, SPAN_S))


@pytest.mark.parametrize("vendor", [Google, Azure])
def test_a_store_of_exact_names_reads_alike(programs, vendor):
    start = int(time.time()) - SPAN_S
    with running_managed(vendor, programs) as store:
        store.write(series("managed", dialect(), start))
        assert_one_of_two_is_stuck(Watch(store.client(), CADENCE).observe(start + SPAN_S))


@pytest.mark.parametrize(
    ("cluster", "layout"),
    [("repartitioned", "3g+3g"), ("slice-removed", "4g+2g"), ("replaced", "4g+2g+1g")],
)
def test_a_new_layout_or_card_leaves_nothing_missing(passes, cluster, layout):
    for seen in passes(cluster, ONSET_S - 30, ONSET_S + 90, ONSET_S + 600)[1:]:
        assert [each.layout for each in seen.devices] == [layout] * len(layout.split("+"))
        assert not symptoms(seen)


def test_a_missing_slice_leaves_the_layout_as_it_was(with_faults):
    assert {
        e.layout for e in with_faults[-1].devices if e.symptom and e.symptom.reason == MISSING
    } == {"4g+2g+1g"}


def test_each_exporter_has_its_node_version_and_start(prometheus, passes):
    before, later = (each.exporters for each in passes("versions", ONSET_S - 60, ONSET_S + 90))
    tag = IMAGE.partition(":")[2]
    assert {node: (before[node].version, each.version) for node, each in later.items()} == {
        "worker-0": (tag, tag),
        "node-1": (tag, "sha256:abababababab"),
        "worker-2": (None, None),
    }
    assert later["worker-0"].started == prometheus.start - 5000
    assert later["node-1"].started == before["node-1"].started
    assert 0 <= later["worker-2"].started - (prometheus.start + ONSET_S + 30) <= 30
    assert later["worker-2"].fields == {*PROFILING, POWER, MEMORY}
    assert {"GPU_I_ID", "exported_pod"} <= later["worker-2"].labels


def test_a_few_scrapes_that_time_out_are_no_restart(passes):
    before, later = (e.exporters for e in passes("failed-scrapes", ONSET_S - 60, ONSET_S + 240))
    restarted = {node for node in later if later[node].started != before[node].started}
    assert restarted == {"node-1", "node-3", "node-4"}


@pytest.mark.parametrize(
    ("cluster", "second"),
    [
        ("outage", ONSET_S + 200),
        ("outage", ONSET_S + 600),
        ("outage", ONSET_S + 1100),
        ("partial", ONSET_S + 400),
    ],
    ids=["behind", "empty", "just back", "partial"],
)
def test_a_store_that_lacks_data_is_no_fault_of_the_fleet(prometheus, cluster, second):
    one = Watch(prometheus.client(cluster), CADENCE)
    one.observe(prometheus.start + ONSET_S - 60)
    with pytest.raises(Unreachable):
        one.observe(prometheus.start + second)


def test_a_fleet_that_has_shrunk_by_half_is_watched_again(prometheus):
    one = Watch(prometheus.client("partial"), CADENCE)
    one.observe(prometheus.start + ONSET_S - 60)
    with pytest.raises(Unreachable):
        one.observe(prometheus.start + ONSET_S + 180)
    later = one.observe(prometheus.start + ONSET_S + 1000)
    assert symptoms(later) == {(instance, MISSING, False) for instance in "156"}


def test_a_store_that_keeps_only_up_for_most_nodes_stays_partial(passes):
    with pytest.raises(Unreachable):
        passes("only-up", SPAN_S)


def test_an_outage_of_the_store_leaves_no_symptom(passes):
    seen = passes("outage", ONSET_S - 60, *range(ONSET_S + 1215, ONSET_S + 1500, 90))
    assert not any(map(symptoms, seen))


def test_a_store_without_the_fleet_is_no_empty_fleet(passes):
    with pytest.raises(Unreachable):
        passes("elsewhere", SPAN_S)


def test_too_many_devices_are_refused(passes, monkeypatch):
    monkeypatch.setattr(watch, "MAX_DEVICES", 5)
    with pytest.raises(Rejected, match="6"):
        passes("lower", SPAN_S)
    monkeypatch.setattr(watch, "MAX_DEVICES", 6)
    assert len(passes("twice", SPAN_S)[0].devices) == 6


def test_no_query_is_too_long_for_victoria_metrics(prometheus, monkeypatch):
    store = prometheus.client("many-targets")
    monkeypatch.setattr(store, "query", asked := Mock(wraps=store.query))
    assert len(Watch(store, CADENCE).observe(prometheus.start + ONSET_S).devices) == 90
    assert max(len(each.args[0]) for each in asked.call_args_list) < 16_384


def test_a_large_fleet_is_read_in_parts(prometheus, with_faults, monkeypatch):
    monkeypatch.setattr(answers, "MAX_SERIES", 16)
    monkeypatch.setattr(fleet, "NAMES_A_QUERY", 2)
    monkeypatch.setattr(readings, "FEW_CARDS", 0)
    monkeypatch.setattr("migprobe.audit.exporters.CARDS_A_QUERY", 1)
    last = with_faults[-1]
    anew = Watch(prometheus.client("faults"), CADENCE).observe(last.at)
    assert set(anew.devices) == set(last.devices)
