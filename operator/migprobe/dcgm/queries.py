"""Parts of queries that hold for any exporter's names and for lower-cased labels."""

from collections.abc import Callable, Iterable

from migprobe.api.evidence import Spelling
from migprobe.dcgm import labels
from migprobe.dcgm.cards import SIZES, size_pattern
from migprobe.dcgm.labels import EXPORTER_NAME, PROFILE_LABELS, container_label
from migprobe.dcgm.units import LEAST_PERCENT, LOWEST_BLANK
from migprobe.promql.build import either, equals, matcher, selector

# Lists of labels, for `by` and `on`.
GPU = ", ".join(labels.UUID_LABELS)
DEVICE = f"{GPU}, GPU_I_ID, gpu_i_id"
NODE = ", ".join(labels.NODE_LABELS)
PROFILE = ", ".join(PROFILE_LABELS)
TARGET = ", ".join(labels.TARGET_LABELS)
EXPORTER = f"{NODE}, {TARGET}"
CARD = f"{GPU}, {NODE}, gpu, {', '.join(labels.MODEL_LABELS)}"
NAMED_DEVICE = f"{CARD}, GPU_I_ID, gpu_i_id, {PROFILE}"
"""All that names a device to a person, and nothing of its pod or its scrape."""

WHOLE = 'GPU_I_ID="",gpu_i_id=""'
SLICE = ('GPU_I_ID!=""', 'gpu_i_id!=""')
"""A slice matches one of these."""


def of_device(metric: str, names: Spelling) -> str:
    """A query for spec.queries. `max` makes one line of replicas, and of changing pod labels."""
    device = equals(names.uuid, "$uuid"), equals(names.instance, "$gi")
    return f"max({selector(*device, metric=metric)})"


def sizes(select: Callable[[str], str], among: Iterable[int] = SIZES) -> str:
    """Each slice's number of compute slices. `select` takes a matcher, and gives series."""
    return either(
        f"{size} * group by ({NAMED_DEVICE}) "
        + either(select(matcher(name, "=~", size_pattern(size))) for name in PROFILE_LABELS)
        for size in among
    )


def not_of_size(size: int) -> list[str]:
    return [matcher(name, "!~", size_pattern(size)) for name in PROFILE_LABELS]


def workload_matchers(pod_label: str) -> list[str]:
    """`workload_of` in PromQL, except for the pods that only `up` shows to be exporters."""
    return [
        matcher(pod_label, "!=", ""),
        equals(f"exported_{pod_label}", ""),
        *(matcher(each, "!~", EXPORTER_NAME) for each in (pod_label, container_label(pod_label))),
    ]


def known_scales(series: str, seconds: int, beside: str) -> str:
    """`known_scale` of GPU_UTIL_RATIO in PromQL, for each exporter, from these two selectors."""
    peak, least, total = (f"{f}_over_time({series}[{seconds}s])" for f in ("max", "min", "sum"))
    # A subquery could look at each value, at many times the cost.
    fraction = " or ".join(f"{each} % 1 > 0" for each in (peak, least, total))
    return (
        f"(100 * group by ({EXPORTER}) ({LEAST_PERCENT} <= {peak} < {LOWEST_BLANK}) "
        f"or group by ({EXPORTER}) ({fraction}) or group by ({EXPORTER}) ({beside}))"
    )
