"""The series that Prometheus stores of a node: its exporter's, `up`, and kube-state-metrics'."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.trust.exporter import NOBODY, Flags, Scrapes
from benchmarks.trust.fleet import FOREVER, OLD, PAGED, RENAMED, Device, Node, Span, Start
from benchmarks.trust.tenants import Floats

Labels = dict[str, str]
FIELDS = {
    "engine": ("PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO", 1),
    "sm": ("PROF_SM_ACTIVE", "PROF_SM_UTIL_RATIO", 1),
    "tensor": ("PROF_PIPE_TENSOR_ACTIVE", "PROF_TENSOR_UTIL_RATIO", 1),
    "dram": ("PROF_DRAM_ACTIVE", "PROF_DRAM_UTIL_RATIO", 1),
    "util": ("DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO", 0.01),
    "memory": ("DEV_FB_USED", "DEV_FB_USED_BYTES", 2**20),
    "power": ("DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS", 1),
    "temperature": ("DEV_GPU_TEMP", "DEV_GPU_TEMP_CELSIUS", 1),
    "clock": ("DEV_SM_CLOCK", "DEV_SM_CLOCK_HERTZ", 1e6),
}
"""The old name, the new name, and the new unit's factor."""
STALE = np.array(0x7FF0000000000002, dtype=np.uint64).view(np.float64)
"""What Prometheus stores at the first scrape that lacks a series."""
EXPORTER = "nvidia-dcgm-exporter"
KUBE_STATE = {"job": "kube-state-metrics", "instance": "10.0.0.9:8080"}
KUBE_STATE_S, TIMEOUT_S = 30, 10


class Stored(NamedTuple):
    labels: Labels
    times: Floats
    values: Floats


def metric_of(field: str, software: Start) -> str:
    return f"DCGM_FI_{FIELDS[field][software.exporter == RENAMED]}"


def image_of(software: Start) -> str:
    return f"nvcr.io/nvidia/k8s/dcgm-exporter:{software.exporter}-ubuntu22.04"


def of_exporter(node: Node, scraped: Scrapes) -> Iterator[Stored]:
    times = scraped.times
    for software, (start, end) in _pods(node):
        target, is_its = _target(node, software), (start <= times) & (times < end)
        durations = np.where(scraped.timed_out, TIMEOUT_S, 0.01)
        for name, values in (
            ("up", scraped.answered.astype(float)),
            ("scrape_duration_seconds", durations),
        ):
            yield from _stored(target, name, times, values, is_its & scraped.tried)
        for device, read in scraped.devices.items():
            for job in np.unique(read.named[is_its]):
                labels = _labels(device, software, job)
                is_named = is_its & scraped.answered & (read.named == job)
                for field, values in read.fields.items():
                    unit = FIELDS[field][2] if software.exporter == RENAMED else 1
                    name, present = metric_of(field, software), is_named & ~np.isnan(values)
                    yield from _stored(labels, name, times, values * unit, present)


def of_kube_state(node: Node, span: Span, origin: float) -> Iterator[Stored]:
    times = np.arange(span[0] + 7, span[1], KUBE_STATE_S, dtype=float)

    def gauge(name: str, labels: Labels, life: Span, value: Floats | float = 1) -> Iterator[Stored]:
        present = (life[0] <= times) & (times < life[1])
        yield from _stored(KUBE_STATE | labels, f"kube_{name}", times, value + 0 * times, present)

    def pod(own: Labels, container: Labels, life: Span, ended: float) -> Iterator[Stored]:
        yield from gauge("pod_info", own | {"node": node.name}, life)
        yield from gauge("pod_start_time", own, life, round(origin + life[0]))
        yield from gauge("pod_container_info", own | container, life)
        for phase, is_in in (("Running", times < ended), ("Succeeded", times >= ended)):
            yield from gauge("pod_status_phase", own | {"phase": phase}, life, is_in.astype(float))

    yield from gauge("node_info", {"node": node.name}, span)
    for software, life in _pods(node):
        target = _target(node, software)
        own = {"namespace": target["namespace"], "pod": target["pod"], "uid": target["pod"]}
        image = dict.fromkeys(("image", "image_spec"), image_of(software))
        yield from pod(own, image | {"container": EXPORTER}, life, FOREVER)
        starts = np.array([each.at for each in node.starts if each.pod == software.pod])
        restarts = (np.searchsorted(starts, times, "right") - 1).clip(0)
        own |= {"container": EXPORTER}
        yield from gauge("pod_container_status_restarts_total", own, life, restarts * 1.0)
        started = (origin + starts[restarts]).round()
        yield from gauge("pod_container_state_started", own, life, started)
    offered = Counter((each.resource, each.born, each.gone) for each in node.devices)
    for resource in sorted({resource for resource, *_ in offered}):
        count = np.zeros(len(times))
        for (each, born, gone), devices in offered.items():
            count += (each == resource) * devices * ((born <= times) & (times < gone))
        for name in ("node_status_allocatable", "node_status_capacity"):
            yield from gauge(name, _resource(node, resource), span, count)
    for device in node.devices:
        for job in device.jobs:
            own = {"namespace": job.namespace, "pod": job.pod, "uid": job.pod}
            life = job.start, job.end + 3600 * (job.seed % 3 == 0)  # a Job keeps its pod
            yield from pod(own, {"container": "main", "image": "example.com/app:1"}, life, job.end)
            asked = own | {"container": "main"} | _resource(node, device.resource)
            for name in ("pod_container_resource_limits", "pod_container_resource_requests"):
                yield from gauge(name, asked, life)


def _resource(node: Node, resource: str) -> Labels:
    name = resource.translate(str.maketrans("./-", "___"))
    return {"node": node.name, "resource": name, "unit": "integer"}


def _stored(
    labels: Labels, name: str, times: Floats, values: Floats, present: Flags
) -> Iterator[Stored]:
    if present.any():
        kept = present | np.concatenate([[False], present[:-1]])
        values = np.where(present, values, STALE)
        yield Stored(labels | {"__name__": name}, times[kept], values[kept])


def _pods(node: Node) -> Iterator[tuple[Start, Span]]:
    """The exporter's pods, each with its first start and its life."""
    firsts = sorted({each.pod: each for each in reversed(node.starts)}.values())
    for first, after in pairwise([*firsts, None]):
        assert first
        yield first, (first.at, after.at - after.down if after else FOREVER)


def _target(node: Node, software: Start) -> Labels:
    return {
        "job": EXPORTER,
        "instance": f"10.{1 + node.number // 250}.{node.number % 250}.{2 + software.pod}:9400",
        "namespace": "gpu-operator",
        "pod": f"{EXPORTER}-{node.number:03x}{software.pod:02x}",
        "container": EXPORTER,
    }


def _labels(device: Device, software: Start, job: int) -> Labels:
    node = device.node
    labels = _target(node, software) | {
        "gpu": str(device.gpu),
        "UUID": device.uuid,
        "device": f"nvidia{device.gpu}",
        "modelName": node.pool.model.name,
        "Hostname" if software.exporter in (PAGED, OLD) else "hostname": node.name,
    }
    if not node.pool.honors_labels:  # those pools also have the chart's list of fields
        part = "SYSTEM_" * (software.exporter == RENAMED)
        labels[f"DCGM_FI_{part}DRIVER_VERSION"] = software.driver
    if device.size:
        labels |= {"GPU_I_ID": device.instance, "GPU_I_PROFILE": device.profile}
    if job != NOBODY:
        held, prefix = device.jobs[job], "" if node.pool.honors_labels else "exported_"
        workload = {"pod": held.pod, "namespace": held.namespace, "container": "main"}
        labels |= {prefix + name: value for name, value in workload.items()}
    return labels
