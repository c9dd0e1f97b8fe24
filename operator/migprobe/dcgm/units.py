"""What a field's value means: whether it is a reading at all, and what full load reads."""

import math
from collections.abc import Iterable

from migprobe.dcgm.fields import GPU_UTIL_RATIO, field_of

LOWEST_BLANK = 2**31 - 16
"""DCGM's markers for no value begin here. No activity, power or event comes near."""
WIDE_BLANKS = (2**47, 2**63)
"""The markers in a double and in a 64-bit integer, which a store may round."""
LEAST_PERCENT = 2
"""The first whole number that is no ratio. Between 1 and this is a ratio that overshoots."""
NEW_UNIT_METRICS = (
    "DCGM_FI_DEV_FB_USED_BYTES",
    "DCGM_FI_DEV_FB_FREE_BYTES",
    "DCGM_FI_DEV_SM_CLOCK_HERTZ",
)
"""The metrics that came when GPU_UTIL_RATIO became a ratio. DCGM 4.6.0 has the other new names."""


def is_blank(value: float) -> bool:
    """Whether the value is a marker for no value. A counter, such as energy, grows past them."""
    return value >= LOWEST_BLANK and (
        value < 2**31 or any(math.isclose(value, each) for each in WIDE_BLANKS)
    )


def known_scale(metric: str, values: Iterable[float], beside: Iterable[str] = ()) -> float | None:
    """The value at full load, if one exporter's values and its other metrics' names tell it."""
    if metric.upper() != GPU_UTIL_RATIO:
        return field_of(metric).unit
    read = [value for value in values if 0 <= value < LOWEST_BLANK]
    if any(value >= LEAST_PERCENT for value in read):
        return 100
    if any(value % 1 for value in read) or any(each.upper() in NEW_UNIT_METRICS for each in beside):
        return 1
    return None


def full_scale(metric: str, values: Iterable[float]) -> float:
    """`known_scale` under a full load, where a peak of 1 is far more likely 100% than 1%."""
    return known_scale(metric, values) or 1
