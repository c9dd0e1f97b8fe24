"""GPUs whose series follow their tenants' loads over an hour, as DCGM's do, until a fault."""

import math
import random
from dataclasses import dataclass, field
from uuid import NAMESPACE_DNS, uuid5

from tests.support.history import ENGINE, POWER, UTIL

MEMORY, TENSOR = "DCGM_FI_DEV_FB_USED", "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE"
COLLECT_S, SCRAPE_S, SPAN_S, ONSET_S = 30, 15, 3300, 1200
BLANK = 140737488355328.0
MIXED = {"1": "4g.40gb", "5": "2g.20gb", "6": "1g.20gb"}
WHOLE = {"": ""}
IMAGE = "nvcr.io/nvidia/k8s/dcgm-exporter:4.4.1-4.6.0-distroless"


def steady(level):
    return lambda t: level


def between(start, end, level, otherwise=0):
    return lambda t: level if start <= t < end else otherwise


def bursts(on, off, level=0.9):
    return lambda t: level if t % (on + off) < on else 0


def of_fields(change, *fields):
    """A fault that changes these fields' values. None drops the series."""
    return lambda values, last: values | {name: change(values[name], last[name]) for name in fields}


def zero(*fields):
    return of_fields(lambda value, last: 0, *fields)


def freeze(*fields):
    return of_fields(lambda value, last: last, *fields)


def drop(*fields):
    return of_fields(lambda value, last: None, *fields)


@dataclass
class Gpu:
    """`loads` has one for each slice: a function of time, which gives None while it has no pod."""

    loads: tuple
    layout: dict = field(default_factory=lambda: MIXED)
    fault: object = None
    """Takes a device's values, and those from before the fault."""
    during: tuple = (ONSET_S, math.inf)
    only: str | None = None
    """The one slice that has the fault."""
    pod: object = None
    """Takes the time and the true pod, and gives the one that is named."""
    lives: tuple = (0, math.inf)
    watts: object = None
    """Takes the time and the usual power."""
    late: int = 0
    """How far activity trails power."""
    idle_watts: int = 60
    labels: dict = field(default_factory=dict)
    index: int | None = None


@dataclass
class Node:
    gpus: list
    up: object = lambda t: 1
    """None is no scrape."""
    takes: object = None
    """The seconds of each scrape, if the store has them."""
    labels: dict = field(default_factory=dict)
    target: dict = field(default_factory=dict)
    spells: object = str


def series(cluster, nodes, start):
    """The series of these nodes, without staleness markers, as after a remote write."""
    found = {}
    for number, node in enumerate(nodes):
        name = f"node-{number}"
        target = {"job": "gpu-metrics", "instance": f"{name}:9400", "pod": f"metrics-{number}"}
        target |= {"cluster": cluster, "namespace": "gpu-operator"} | node.target
        times = [t for t in range(0, SPAN_S + 1, SCRAPE_S) if node.up(t) is not None]
        samples = [({"__name__": "up"}, t, node.up(t)) for t in times]
        if node.takes:
            samples += [({"__name__": "scrape_duration_seconds"}, t, node.takes(t)) for t in times]
        for index, gpu in enumerate(node.gpus):
            index = index if gpu.index is None else gpu.index
            card = {"UUID": f"GPU-{uuid5(NAMESPACE_DNS, f'{cluster}{name}{index}')}"}
            card |= {"gpu": str(index), "Hostname": name, "modelName": "NVIDIA A100-SXM4-80GB"}
            card |= {"DCGM_FI_DRIVER_VERSION": "580.65.06"} | node.labels | gpu.labels
            scraped = [t for t in times if node.up(t) and gpu.lives[0] <= t < gpu.lives[1]]
            samples += _samples(gpu, card, scraped)
        for labels, t, value in samples:
            named = {node.spells(k): node.spells(v) for k, v in (labels | target).items() if v}
            found.setdefault(tuple(named.items()), []).append((start + t, value))
    return [(dict(labels), points) for labels, points in found.items()]


def _samples(gpu, card, times):
    for place, (instance, profile) in enumerate(gpu.layout.items()):
        device, last = card | {"GPU_I_ID": instance, "GPU_I_PROFILE": profile}, None
        for t in times:
            values = _measure(gpu, place, t - t % COLLECT_S, card["UUID"])
            if gpu.fault and gpu.during[0] <= t < gpu.during[1] and gpu.only in (None, instance):
                values = gpu.fault(values, last or values)
            else:
                last = values
            pod = "" if gpu.loads[place](t) is None else f"job-{card['UUID'][-6:]}-{instance}"
            pod = gpu.pod(t, pod) if gpu.pod and gpu.only in (None, instance) else pod
            labels = device | {"exported_pod": pod, "exported_namespace": pod and "team"}
            for metric, value in values.items():
                if value is not None:
                    yield labels | {"__name__": metric}, t, value


def _measure(gpu, place, t, uuid):
    """Activity is a mean over the interval before `t`, and the others are spot readings."""
    load, noise = gpu.loads[place], random.Random(f"{uuid}{place}{t}").uniform
    mean = sum(load(t - gpu.late - ago) or 0 for ago in range(COLLECT_S)) / COLLECT_S
    sizes = [int(profile[:1] or 7) for profile in gpu.layout.values()]
    busy = sum(size * (each(t) or 0) for size, each in zip(sizes, gpu.loads, strict=True)) / 7
    watts = gpu.idle_watts + 300 * busy + random.Random(f"{uuid}{t}").uniform(0, 2)
    return {
        ENGINE: round(mean if mean == 1 else mean * noise(0.99, 1), 6),
        TENSOR: round(mean * noise(0.5, 0.6), 6),
        POWER: round(gpu.watts(t, watts) if gpu.watts else watts, 3),
        MEMORY: 6 if load(t) is None else 4000,
        UTIL: round(100 * (load(t) or 0)) if gpu.layout == WHOLE else None,
    }


def kube_state(cluster, start, metric, labels, value=1, lives=(0, SPAN_S)):
    times = range(start + lives[0], start + lives[1] + 1, COLLECT_S)
    return labels | {"__name__": metric, "cluster": cluster}, [(t, value) for t in times]
