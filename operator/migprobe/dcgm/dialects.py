"""The names, units and labels under which exporters and stores present DCGM's fields."""

import json
import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from migprobe.api.evidence import Signal

Labels = Mapping[str, str]

UUID_LABELS = ("UUID", "uuid")
NODE_LABELS = ("Hostname", "hostname", "node", "kubernetes_node")
# The workload is in exported_pod where the scrape adds a pod label of its own.
POD_LABELS = {
    "exported_exported_pod": "exported_exported_namespace",
    "exported_pod": "exported_namespace",
    "pod_name": "pod_namespace",
    "pod": "namespace",
}
WORKLOAD_LABEL = re.compile(r"(exported_)*(pod|namespace|container)(_\w+)?")
NOT_THE_SOURCE = re.compile(
    rf"__name__|{WORKLOAD_LABEL.pattern}|dra_\w+|vgpu"
    r"|uuid|gpu|gpu_i_\w+|device|pci_bus_id|modelname",
    re.IGNORECASE,
)
EXPORTER_NAME = ".*dcgm-?exporter.*|nvidia-dcgm(-.*)?"
"""Of the exporter's pod or container, as NVIDIA and the clouds deploy it. Also valid in PromQL."""
EXPORTER_CONTAINER = "exporter"
"""In NVIDIA's chart. A tenant may have one too, so it counts only where a target has no `up`."""
TARGET_LABELS = ("job", "instance")
"""These join a series to the `up` of its scrape target."""
EXPORTER = ", ".join((*NODE_LABELS, *TARGET_LABELS))
"""In PromQL, what the series of one exporter have in common."""

GPU_UTIL_RATIO = "DCGM_FI_DEV_GPU_UTIL_RATIO"
"""A whole percentage under DCGM 4.6.0, and a ratio from exporter 4.9.0."""
BESIDE_A_RATIO = (
    "DCGM_FI_DEV_FB_USED_BYTES",
    "DCGM_FI_DEV_FB_FREE_BYTES",
    "DCGM_FI_DEV_SM_CLOCK_HERTZ",
)
"""These got their units when it did. A new name alone tells nothing: 4.6.0 has those too."""
LEAST_PERCENT = 2
"""The first whole number that is no ratio. Between 1 and this is a ratio that overshoots."""
BLANK = 10**9
"""DCGM's markers for no value are above this."""

SIGNALS = {
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": Signal.ENGINE,
    "DCGM_FI_PROF_SM_ACTIVE": Signal.SM,
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE": Signal.TENSOR,
    "DCGM_FI_PROF_PIPE_FP32_ACTIVE": Signal.FP32,
    "DCGM_FI_PROF_PIPE_FP64_ACTIVE": Signal.FP64,
    "DCGM_FI_PROF_DRAM_ACTIVE": Signal.DRAM,
    "DCGM_FI_DEV_GPU_UTIL": Signal.GPU_UTIL,
    "DCGM_GPU_UTILIZATION": Signal.GPU_UTIL,
    # The names from exporter 4.9.0.
    "DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO": Signal.ENGINE,
    "DCGM_FI_PROF_SM_UTIL_RATIO": Signal.SM,
    "DCGM_FI_PROF_TENSOR_UTIL_RATIO": Signal.TENSOR,
    "DCGM_FI_PROF_FP32_UTIL_RATIO": Signal.FP32,
    "DCGM_FI_PROF_FP64_UTIL_RATIO": Signal.FP64,
    "DCGM_FI_PROF_DRAM_UTIL_RATIO": Signal.DRAM,
    GPU_UTIL_RATIO: Signal.GPU_UTIL,
}
RESTLESS = (
    "DCGM_FI_DEV_POWER_USAGE",
    "DCGM_FI_DEV_BOARD_POWER_WATTS",
    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
)
"""These change with each measurement, even on an idle GPU."""
METRICS = (*RESTLESS, *SIGNALS)


class DeviceKey(NamedTuple):
    uuid: str
    """In lower case."""
    instance: str
    """Empty for a whole GPU."""

    @classmethod
    def of(cls, labels: Labels) -> "DeviceKey":
        return cls(label(labels, "UUID").lower(), label(labels, "GPU_I_ID"))


def label(labels: Labels, name: str) -> str:
    return labels.get(spelled(labels, name), "")


def spelled(labels: Labels, name: str) -> str:
    return name.lower() if name not in labels and name.lower() in labels else name


def metric_of(labels: Labels) -> str:
    return labels.get("__name__", "")


def signal_of(labels: Labels) -> Signal | None:
    return SIGNALS.get(metric_of(labels).upper())


def metrics_for(*signals: str | None) -> list[str]:
    return [name for name, signal in SIGNALS.items() if signal in signals]


def known_scale(metric: str, values: Iterable[float], beside: Iterable[str] = ()) -> float | None:
    """The value at full load, if one exporter's values and its other metrics' names tell it."""
    if metric.upper() != GPU_UTIL_RATIO:
        return 100 if SIGNALS.get(metric.upper()) is Signal.GPU_UTIL else 1
    read = [value for value in values if 0 <= value < BLANK]
    if any(value >= LEAST_PERCENT for value in read):
        return 100
    if any(value % 1 for value in read) or any(name.upper() in BESIDE_A_RATIO for name in beside):
        return 1
    return None


def known_scales(series: str, seconds: int, beside: str) -> str:
    """`known_scale` of GPU_UTIL_RATIO in PromQL, for each exporter, from these two selectors."""
    peak, least, total = (f"{f}_over_time({series}[{seconds}s])" for f in ("max", "min", "sum"))
    # A subquery could look at each value, at many times the cost.
    fraction = " or ".join(f"{each} % 1 > 0" for each in (peak, least, total))
    return (
        f"(100 * group by ({EXPORTER}) ({LEAST_PERCENT} <= {peak} < {BLANK}) "
        f"or group by ({EXPORTER}) ({fraction}) or group by ({EXPORTER}) ({beside}))"
    )


def full_scale(metric: str, values: Iterable[float], beside: Iterable[str] = ()) -> float:
    """Under a full load, where a peak of 1 is far more likely to be 100% than 1%."""
    return known_scale(metric, values, beside) or 1


def source_of(labels: Labels) -> tuple[tuple[str, str], ...]:
    """What tells one exporter, scrape or replica from another."""
    return tuple(sorted(item for item in labels.items() if not NOT_THE_SOURCE.fullmatch(item[0])))


def workload_of(
    labels: Labels, burner: str | None, exporters: Container[str] = ()
) -> tuple[str, str] | None:
    """The label that names the device's pod, and that pod as namespace/name."""
    named = [name for name in POD_LABELS if labels.get(name)]
    for name in reversed(named):
        if burner and labels[name] == burner.partition("/")[2]:
            return name, burner
    for name in named:
        if not _is_from_the_scrape(labels, name, exporters):
            return name, f"{labels.get(POD_LABELS[name], '')}/{labels[name]}"
    return None


def _is_from_the_scrape(labels: Labels, name: str, exporters: Container[str]) -> bool:
    """Labels such as app and job tell nothing: the exporter can copy them from a tenant's pod."""
    pod, container = labels[name], labels.get(_container_label(name), "")
    displaced_another = bool(labels.get(f"exported_{name}"))
    known = any(re.fullmatch(EXPORTER_NAME, each) for each in (pod, container))
    return displaced_another or known or pod in exporters


def workload_matchers(name: str) -> list[str]:
    """`workload_of` in PromQL, but for the pods that `up` names."""
    unknown = (f'{each}!~"{EXPORTER_NAME}"' for each in (name, _container_label(name)))
    return [f'{name}!=""', f'exported_{name}=""', *unknown]


def _container_label(pod_label: str) -> str:
    return pod_label.replace("pod", "container")


def equals(name: str, value: str) -> str:
    return f"{name}={json.dumps(value, ensure_ascii=False)}"


def one_of(name: str, values: Iterable[str]) -> str:
    """In either case. Plain alternatives let a store use its index."""
    spellings = dict.fromkeys(each for value in values for each in (value, value.lower()))
    pattern = "|".join(re.sub(r"([^\w-])", r"\\\1", each) for each in spellings)
    return f"{name}=~{json.dumps(pattern, ensure_ascii=False)}"
