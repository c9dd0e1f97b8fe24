"""The correction for DCGM's defect on a GPU with slices of different sizes.

There, a slice reads too low by its size over that of the smallest slice on its GPU
(github.com/NVIDIA/DCGM/issues/138).
"""

from collections.abc import Iterable

from migprobe.api.evidence import Telemetry
from migprobe.dcgm.cards import SIZE, size_of
from migprobe.dcgm.queries import GPU
from migprobe.promql.build import either, equals, matcher, selector

AFFECTED_MODELS = "(?i).*A[18]00.*"
"""The models on which the defect has been reported. Also valid in PromQL."""


def smallest_size(profiles: Iterable[str]) -> int | None:
    return min(filter(None, map(size_of, profiles)), default=None)


def factors(profiles: Iterable[str]) -> dict[str, float]:
    """What to multiply a reading by, for each profile of one GPU whose size is known."""
    sizes = {profile: size for profile in profiles if (size := size_of(profile))}
    return {profile: size / min(sizes.values()) for profile, size in sizes.items()}


def factor_query(sizes: str) -> str:
    """`factors` in PromQL, for any number of GPUs, from a query of each slice's size."""
    return f"({sizes} / on ({GPU}) group_left min by ({GPU}) ({sizes}))"


def corrected_query(metric: str, telemetry: Telemetry) -> str:
    """The corrected slices of one GPU, with `factors` as numbers so that it fits spec.queries."""
    names, parts = telemetry.spelling, []
    sizes = sorted({found[0] for each in telemetry.layout if (found := SIZE.search(each.profile))})
    for size, factor in sorted(factors(sizes).items(), key=lambda each: each[1] == 1):
        slices = equals(names.uuid, "$uuid"), matcher(names.profile, "=~", f"{size}.*")
        parts.append(selector(*slices, metric=metric) + f" * {factor:.4g}" * (factor > 1))
    return f"max by ({names.instance}) {either(parts)}"
